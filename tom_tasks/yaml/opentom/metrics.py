"""OpenToM's macro-F1, as counts that add up over stories."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from tom_tasks.metrics.metric import Metric, ratio


CLASSES = {
    "loc_coarse": ["yes", "no"],
    "loc_fine": ["original_place", "move_to_place"],
    "fullness": ["more full", "equally full", "less full"],
    "accessibility": ["more accessible", "equally accessible", "less accessible"],
    "attitude": ["positive", "neutral", "negative"],
}
MOST_LABELS = 3  # of any kind of question


@dataclass(frozen=True)
class MacroF1(Metric):
    """The mean over families of their kinds' mean macro-F1. An item is [kind, order, gold, read]."""

    families: tuple[tuple[str, str], ...]  # each with its order
    # The authors average over those too, and we over the gold ones.
    counts_predicted_labels: bool = False

    def tally(self, items: list[Any]) -> list[float]:
        """The hits of every label, then its golds, then its predictions."""
        hits = Counter(
            (kind, order, gold) for kind, order, gold, read in items if gold == read
        )
        golds = Counter((kind, order, gold) for kind, order, gold, _ in items)
        reads = Counter((kind, order, read) for kind, order, _, read in items)
        labels = [
            (kind, order, label)
            for family, order in self.families
            for kind in kinds_of(family)
            for label in [*CLASSES[kind], ""][:MOST_LABELS]
        ]
        return [counts[label] for counts in (hits, golds, reads) for label in labels]

    def score(self, totals: np.ndarray) -> np.ndarray:
        kinds = [len(kinds_of(family)) for family, _ in self.families]
        by_kind = totals.reshape(*totals.shape[:-1], 3, sum(kinds), MOST_LABELS)
        hits, golds, reads = np.moveaxis(by_kind, -3, 0)
        is_counted = (golds + reads if self.counts_predicted_labels else golds) > 0
        f1 = ratio(
            (2 * hits / np.maximum(golds + reads, 1)).sum(axis=-1),
            is_counted.sum(axis=-1),
        )
        by_family = np.split(f1, np.cumsum(kinds)[:-1], axis=-1)
        return np.mean([family.mean(axis=-1) for family in by_family], axis=0)


def kinds_of(family: str) -> list[str]:
    """A multihop score is the mean of those of its two kinds of question."""
    return ["fullness", "accessibility"] if family == "multihop" else [family]
