"""A metric is declared once: as counts that add up over stories, and a score of their sum."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """Its counts add up, so the stories can be resampled or compared for any metric."""

    higher_is_better: bool = True
    has_baseline: bool = True  # false where a guesser's score would mean nothing
    # Whether a subset must keep each `group` of questions whole.
    needs_whole_groups: bool = False
    # Whether its score of the expected items is its expected score. That holds for sums and products.
    is_linear: ClassVar[bool] = False
    lowest: ClassVar[float] = 0.0  # of its scores. The highest is 1.
    if_nothing_to_score: ClassVar[float | None] = None

    def fitted_to(self, items: Iterable[Any]) -> "Metric":
        """For a metric whose items decide which counts it keeps. It gets all of them before any `tally`."""
        return self

    @abstractmethod
    def tally(self, items: list[Any]) -> list[float]:
        """The counts of one story, from the items of those of its questions that count."""

    @abstractmethod
    def score(self, totals: np.ndarray) -> np.ndarray:
        """One score for each row of summed counts, or NaN where there is nothing to score."""

    def lacks_a_part(self, totals: np.ndarray) -> bool:
        """Whether it is an average over parts, and scores these counts though one part has no question."""
        return False


class Mean(Metric):
    """An item is a number."""

    is_linear = True

    def tally(self, items: list[Any]) -> list[float]:
        return [sum(items), len(items)]

    def score(self, totals: np.ndarray) -> np.ndarray:
        return ratio(totals[..., 0], totals[..., 1])


@dataclass(frozen=True, kw_only=True)
class SetShare(Metric):
    """The share of sets with every answer right. An item is [the set's name, its size, right].

    If --limit splits a set of questions, that set is skipped.
    """

    needs_whole_groups: bool = True
    is_linear = True

    def tally(self, items: list[Any]) -> list[float]:
        sets = [math.prod(rights) for rights in whole_sets(items)]
        return [sum(sets), len(sets)]

    def score(self, totals: np.ndarray) -> np.ndarray:
        return ratio(totals[..., 0], totals[..., 1])


MEAN = Mean()
SET_SHARE = SetShare()


def ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """NaN where a denominator is 0."""
    return numerators / np.where(denominators > 0, denominators, np.nan)


def whole_sets(items: list[Any]) -> list[list[Any]]:
    """From items of [set, size, value], the values of each set that has all its questions."""
    sets = defaultdict(list)
    for name, size, value in items:
        sets[name, size].append(value)
    return [values for (_, size), values in sets.items() if len(values) == size]
