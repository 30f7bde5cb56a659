"""How a metric is declared: once, as a function of judgements.

A metric picks a small item from each judgement, tallies items into counts that add up over stories,
and scores the summed counts. Error bars and paired tests then only have to re-add the stories.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

Judgement = dict[str, Any]


class Metric:
    """`where` selects judgements: each field must equal its value, or be in it if that is a tuple."""

    def __init__(self, **where: Any) -> None:
        self.where = [(key, value if isinstance(value, tuple) else (value,)) for key, value in where.items()]

    def selects(self, judgement: Judgement) -> bool:
        for key, allowed in self.where:  # noqa: SIM110 (all() takes three times as long)
            if judgement.get(key) not in allowed:
                return False
        return True

    def pick(self, judgement: Judgement) -> Any:
        """What this metric needs of a judgement; None if nothing."""
        raise NotImplementedError

    def tally(self, items: Sequence[Any]) -> list[float]:
        raise NotImplementedError

    def score(self, totals: np.ndarray) -> np.ndarray:
        """One score for each row of summed tallies; NaN where there is nothing to score."""
        return ratio(totals[..., 0], totals[..., 1])


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


class Mean(Metric):
    def __init__(self, field: str, **where: Any) -> None:
        super().__init__(**where)
        self.field = field

    def pick(self, judgement: Judgement) -> float | None:
        value = judgement.get(self.field)
        return float(value) if value is not None and self.selects(judgement) else None

    def tally(self, items: Sequence[float]) -> list[float]:
        return [sum(items), len(items)]


class SetShare(Metric):
    """The share of question sets with every selected question right. Sets cut short are left out."""

    def __init__(self, field: str, **where: Any) -> None:
        super().__init__(**where)
        self.field = field

    def pick(self, judgement: Judgement) -> tuple[str, int, bool | None]:
        right = bool(judgement[self.field]) if self.selects(judgement) else None
        return judgement["set_id"], judgement["set_size"], right

    def tally(self, items: Sequence[tuple[str, int, bool | None]]) -> list[float]:
        sets = defaultdict(list)
        for set_id, size, right in items:
            sets[set_id, size].append(right)
        counted = [
            False not in results
            for (_, size), results in sets.items()
            if len(results) == size and set(results) != {None}
        ]
        return [sum(counted), len(counted)]


class F1(Metric):
    """F1 of each class, averaged by gold counts, over the gold classes, or over all that occur."""

    def __init__(
        self, field: str, classes: Sequence[str], average: Literal["weighted", "gold", "seen"], **where: Any
    ) -> None:
        super().__init__(**where)
        self.field, self.classes, self.average = field, classes, average

    def pick(self, judgement: Judgement) -> tuple[str, str | None] | None:
        return (judgement["gold"], judgement[self.field]) if self.selects(judgement) else None

    def tally(self, items: Sequence[tuple[str, str | None]]) -> list[float]:
        hits = Counter(gold for gold, read in items if gold == read)
        golds, reads = Counter(gold for gold, _ in items), Counter(read for _, read in items)
        return [counts[name] for counts in (hits, golds, reads) for name in self.classes]

    def score(self, totals: np.ndarray) -> np.ndarray:
        hits, golds, reads = np.split(totals, 3, axis=-1)
        weights = {"weighted": golds, "gold": golds > 0, "seen": golds + reads > 0}[self.average]
        f1 = np.nan_to_num(ratio(2 * hits, golds + reads))
        return ratio((f1 * weights).sum(axis=-1), weights.sum(axis=-1))


class Average(Metric):
    """The plain mean of other metrics. It has no value if one of them has none."""

    def __init__(self, *parts: Metric) -> None:
        super().__init__()
        self.parts = parts
        self.bounds = np.cumsum([len(part.tally([])) for part in parts])[:-1]

    def pick(self, judgement: Judgement) -> list[Any] | None:
        items = [part.pick(judgement) for part in self.parts]
        return items if items.count(None) < len(items) else None

    def tally(self, items: Sequence[list[Any]]) -> list[float]:
        return [
            count
            for at, part in enumerate(self.parts)
            for count in part.tally([item[at] for item in items if item[at] is not None])
        ]

    def score(self, totals: np.ndarray) -> np.ndarray:
        pieces = np.split(totals, self.bounds, axis=-1)
        return np.mean([part.score(piece) for part, piece in zip(self.parts, pieces, strict=True)], axis=0)
