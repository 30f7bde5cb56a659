"""Ways of answering that need no model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Judgement

RANDOM, MAJORITY = "Random", "Majority"


class Measured(NamedTuple):
    """A reply, with what the scorer's helper model makes of it."""

    reply: str
    measured: Any


@dataclass(frozen=True)
class Baseline:
    name: str
    answer: Callable[[Question], int | str | Measured | list[float] | None]
    """Gives an option's index, a reply or log-likelihoods; or None for a question that it does not fit."""
    is_trivial: bool = True
    """The best trivial one is the floor, and the report marks a model that does not beat that."""
    method: str | None = None
    """If it is set, the baseline takes the model's place in this method, and is shown for no other."""
    in_words: str = ""
    """What it answers, for the reader of an audit, if its name does not say."""


def judgement_of(
    scorer: Scorer, question: Question, answer: str | Measured | list[float] | None
) -> Judgement | None:
    """For a baseline's answer that is no index. None if there is none that the task can take."""
    if answer is None or (not isinstance(answer, list) and not scorer.is_generative):
        return None
    return scorer.judge(question, *answer) if isinstance(answer, Measured) else scorer.judge(question, answer)


class Guesser:
    """How the Random baseline answers a generative task. This one replies with the text of an option."""

    def replies(self, question: Question, generator: Random) -> list[tuple[str, Any]]:
        """Equally likely replies, each with its measurement, in the order of the question's `choices`."""
        return [(choice, None) for choice in question["choices"] or [""]]

    def likeness(self, question: Question) -> Hashable:
        """Questions that have the same one share their judged guesses, which spares reading each again."""
        return question["question_id"]


def majority_options(questions: Sequence[Question]) -> list[int]:
    """For each question, the commonest right option among the questions of its kind and order."""
    kinds = [(question["kind"], question["labels"].get("order", "")) for question in questions]
    golds: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for kind, question in zip(kinds, questions, strict=True):
        golds[kind][max(question["gold"], 0)] += 1
    commonest = {kind: max(sorted(counts), key=counts.__getitem__) for kind, counts in golds.items()}
    return [commonest[kind] for kind in kinds]
