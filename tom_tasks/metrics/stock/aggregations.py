"""Aggregations for metrics that cover only some of a task's questions.

A run over several processes needs every document to return every metric, so a question
that does not count returns None.
"""

import math
from collections.abc import Callable, Collection
from statistics import stdev

import numpy as np

from tom_tasks.metrics.metric import MEAN, SET_SHARE, Metric


NO_SCORE = "N/A"  # where --limit leaves a metric too few questions


def counted(items: list) -> list:
    return [item for item in items if item is not None]


def aggregation(metric: Metric) -> Callable[[list], float | str]:
    def aggregate(items: list) -> float | str:
        totals = np.array(metric.tally(counted(items)), dtype=float)
        score = float(metric.score(totals))
        return NO_SCORE if math.isnan(score) else score

    return aggregate


mean = aggregation(MEAN)
set_share = aggregation(SET_SHARE)


def stderr(items: list[float | None]) -> float | str:
    """lm-eval's standard error of a mean, over the questions that count."""
    values = counted(items)
    return stdev(values) / math.sqrt(len(values)) if len(values) > 1 else NO_SCORE


def with_stderr(items: dict, besides: Collection[str] = ()) -> dict:
    """Repeats each item as NAME_stderr, which lm-eval shows as the error of NAME."""
    return items | {
        f"{name}_stderr": items[name] for name in items if name not in besides
    }
