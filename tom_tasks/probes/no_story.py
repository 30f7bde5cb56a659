"""`no_story`: the question and its options, without the story."""

import re
from collections.abc import Sequence

from tom_tasks.metrics.question import Question, story_of
from tom_tasks.probes.blind_learner import blind_choices

FINISHED_SENTENCES = re.compile(r".*[.!?][\"'”’]?\s+(?=[\"“]?[A-Z])", re.DOTALL)


def without_stories(questions: Sequence[Question]) -> list[Question]:
    """Each notes a story-blind learner's choice, so that even a limited run has a learner trained on all."""
    kept = [changed for changed in map(_without_story, questions) if changed]
    return [
        question | {"blind_choice": choice}
        for question, choice in zip(kept, blind_choices(kept), strict=True)
    ]


def _without_story(question: Question) -> Question | None:
    start, end = question["story_span"]
    before, after = question["prompt"][:start], question["prompt"][end:]
    if not after.strip():  # The options end the story's last sentence, so that sentence is the question.
        finished = FINISHED_SENTENCES.match(story_of(question))
        if finished is None:
            return None
        after = question["prompt"][start + finished.end() :]
    return question | {"prompt": before + after if before else after.lstrip(), "story_span": [start, start]}
