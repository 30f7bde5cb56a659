"""Ways of answering that need no model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from tom_tasks.metrics.question import Question

RANDOM, MAJORITY = "Random", "Majority"


@dataclass(frozen=True)
class Baseline:
    name: str
    answer: Callable[[Question], int | str | list[float] | None]
    """Gives an option's index, a reply or log-likelihoods; or None for a question that it does not fit."""
    is_trivial: bool = True
    """A trivial one counts towards tom_score's floor, and the report marks a model that does not beat it."""
    method: str | None = None
    """If it is set, the baseline takes the model's place in this method, and is shown for no other."""


class Guesser:
    """How the Random baseline answers a generative task. This one replies with the text of an option."""

    def replies(self, question: Question, generator: Random) -> list[tuple[str, Any]]:
        """Equally likely replies, each with its measurement, in the order of the question's `choices`."""
        return [(choice, None) for choice in question["choices"] or [""]]

    def chance(self, question: Question) -> float | None:
        """The chance that it is right, or None if that is unknown."""
        return 1 / len(question["choices"]) if question["choices"] else None


def majority_options(questions: Sequence[Question]) -> list[int]:
    """For each question, the commonest right option among the questions of its kind and order."""
    kinds = [(question["kind"], question["labels"].get("order", "")) for question in questions]
    golds: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for kind, question in zip(kinds, questions, strict=True):
        golds[kind][max(question["gold"], 0)] += 1
    commonest = {kind: max(sorted(counts), key=counts.__getitem__) for kind, counts in golds.items()}
    return [commonest[kind] for kind in kinds]
