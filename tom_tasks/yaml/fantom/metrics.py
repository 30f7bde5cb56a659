"""FANToM's two aggregations, as counts that add up over conversations."""

from typing import Any

import numpy as np

from tom_tasks.metrics.metric import Metric, ratio, whole_sets


class PartialSetShare(Metric):
    """The share of sets with every counted answer right. An item is [set, size, right or None]."""

    def tally(self, items: list[Any]) -> list[float]:
        counted = [
            False not in rights for rights in whole_sets(items) if set(rights) != {None}
        ]
        return [sum(counted), len(counted)]

    def score(self, totals: np.ndarray) -> np.ndarray:
        return ratio(totals[..., 0], totals[..., 1])


class WeightedF1(Metric):
    """The F1 of yes and of no, weighted by their gold counts. An item is [gold, read]."""

    def tally(self, items: list[Any]) -> list[float]:
        hits = [gold for gold, read in items if gold == read]
        golds = [gold for gold, _ in items]
        reads = [read for _, read in items]
        return [
            column.count(label)
            for column in (hits, golds, reads)
            for label in ("yes", "no")
        ]

    def score(self, totals: np.ndarray) -> np.ndarray:
        hits, golds, reads = np.split(totals, 3, axis=-1)
        f1 = 2 * hits / np.maximum(golds + reads, 1)
        return ratio((f1 * golds).sum(axis=-1), golds.sum(axis=-1))


SET_SHARE, WEIGHTED_F1 = PartialSetShare(needs_whole_groups=True), WeightedF1()
