"""`tom_score`: accuracy above that of the trivial baselines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tom_tasks.metrics.question import Question

TOM_SCORE = "tom_score"


@dataclass(frozen=True)
class AboveFloor:
    """A mean that is 0 where there is nothing to score, since lm-eval's groups need a number."""

    floor: float

    @property
    def lowest(self) -> float:
        return self.item(False) or 0.0

    def item(self, right: bool) -> float | None:
        return (right - self.floor) / (1 - self.floor) if self.floor < 1 else None

    def tally(self, items: list[float]) -> list[float]:
        return [sum(items), len(items)]

    def score(self, totals: np.ndarray) -> np.ndarray:
        return totals[..., 0] / np.maximum(totals[..., 1], 1)


def majority_options(questions: Sequence[Question]) -> list[int]:
    """For each question, the commonest right option among those of its kind and order."""
    golds: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    kinds = [(question["kind"], question["labels"].get("order", "")) for question in questions]
    for kind, question in zip(kinds, questions, strict=True):
        golds[kind][max(question["gold"], 0)] += 1
    commonest = {kind: max(sorted(counts), key=counts.__getitem__) for kind, counts in golds.items()}
    return [commonest[kind] for kind in kinds]


def floor_of(questions: Sequence[Question], chances: Iterable[Mapping[str, float]]) -> float:
    """The accuracy of the best baseline for each kind. `chances` has each baseline's on each question."""
    if not questions:
        return 1.0
    expected: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for question, by_baseline in zip(questions, chances, strict=True):
        for baseline, chance in by_baseline.items():
            expected[question["kind"]][baseline] += chance
    return sum(max(totals.values()) for totals in expected.values()) / len(questions)
