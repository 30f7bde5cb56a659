"""ToMBench's averages over tasks and dimensions, as counts that add up over stories."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tom_tasks.metrics.metric import Metric, ratio


@dataclass(frozen=True)
class Average(Metric):
    """The mean of groups, each the mean of its cells' accuracies. An item is [cell, right].

    A cell or a group that has no question is left out.
    """

    groups: tuple[tuple[str, ...], ...]
    is_linear = True

    def tally(self, items: list[Any]) -> list[float]:
        """Each cell's right answers and questions, in turn."""
        counts = {cell: [0.0, 0.0] for group in self.groups for cell in group}
        for cell, right in items:
            counts[cell][0] += right
            counts[cell][1] += 1
        return [count for pair in counts.values() for count in pair]

    def score(self, totals: np.ndarray) -> np.ndarray:
        accuracies = ratio(totals[..., ::2], totals[..., 1::2])
        ends = np.cumsum([len(group) for group in self.groups])[:-1]
        by_group = [
            _mean_of_present(cells) for cells in np.split(accuracies, ends, axis=-1)
        ]
        return _mean_of_present(np.stack(by_group, axis=-1))

    def lacks_a_part(self, totals: np.ndarray) -> bool:
        return not totals[1::2].all()


def _mean_of_present(scores: np.ndarray) -> np.ndarray:
    return ratio(np.nansum(scores, axis=-1), (~np.isnan(scores)).sum(axis=-1))
