"""What a benchmark needs to move the options that its prompt lists."""

from collections.abc import Sequence
from typing import Any, TypeVar

from tom_tasks.metrics.question import Question

Item = TypeVar("Item")


def rotated(items: Sequence[Item], places: int) -> list[Item]:
    """Each moves so many places on, and the last ones come round to the front."""
    return [*items[-places:], *items[:-places]]


def with_options_moved(question: Question, places: int) -> Question:
    """Only its `choices` and `gold` change."""
    choices = question["choices"]
    return question | {
        "choices": rotated(choices, places),
        "gold": (question["gold"] + places) % len(choices),
    }


def relisted(question: Question, old: str, new: str, **fields: Any) -> Question | None:
    """Replaces the list of options in its prompt. None if the prompt has no such list after the story."""
    _, story_end = question["story_span"]
    before, listed, after = question["prompt"][story_end:].rpartition(old)
    if not listed:
        return None
    return question | {"prompt": question["prompt"][:story_end] + before + new + after, **fields}
