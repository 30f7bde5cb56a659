"""Scores, error bars and paired tests. The story is the unit of chance throughout."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tom_tasks.metrics.metric import Metric

Judgement = dict[str, Any]  # what a scorer found: flat JSON, logged with each sample
Items = dict[str, Any]  # question_id, story_id, and each metric's item; None where a question does not count

RESAMPLES = 10_000
RESAMPLES_AT_ONCE = 500


class Estimate(NamedTuple):
    value: float | None  # None if nothing could be scored
    stderr: float | None  # None under two stories
    stories: int
    lowest: float = 0.0  # that the metric can be; the highest is 1

    def interval(self) -> tuple[float, float] | None:
        """A 95% Wilson interval on the effective sample size, which holds near 0 and 1 too."""
        if self.value is None or self.stderr is None:
            return None
        span = 1 - self.lowest
        share = min(max((self.value - self.lowest) / span, 0.0), 1.0)
        stderr = self.stderr / span
        # With no spread to measure, each story counts as one observation.
        size = share * (1 - share) / stderr**2 if stderr > 1e-9 and 0 < share < 1 else self.stories
        reach = _student_t(self.stories) ** 2 / size
        centre = share + reach / 2
        half_width = (reach * share * (1 - share) + reach**2 / 4) ** 0.5
        low = max(0.0, (centre - half_width) / (1 + reach))
        high = min(1.0, (centre + half_width) / (1 + reach))
        return self.lowest + span * low, self.lowest + span * high


class Difference(NamedTuple):
    first: float
    second: float
    interval: tuple[float, float] | None
    p_value: float | None
    stories: int

    @property
    def gain(self) -> float:
        return self.second - self.first

    def __str__(self) -> str:
        change = f"{self.first:.3f} -> {self.second:.3f}, gain {self.gain:+.3f}"
        if self.interval is None:
            return f"{change} (one story, so no interval)"
        low, high = self.interval
        return f"{change} (95% interval {low:+.3f} to {high:+.3f}, p = {self.p_value:.3f}, {self.stories} stories)"


def by_story(rows: Iterable[Items]) -> list[list[Items]]:
    """Sorted, so that not even a rounding error depends on the order of documents or ranks."""
    stories = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row["story_id"], row["question_id"])):
        stories[row["story_id"]].append(row)
    return list(stories.values())


def tallies(metric: Metric, name: str, stories: list[list[Items]]) -> np.ndarray:
    rows = [metric.tally([row[name] for row in story if row.get(name) is not None]) for story in stories]
    return np.array(rows, dtype=float).reshape(len(stories), len(metric.tally([])))


def estimate(metric: Metric, name: str, stories: list[list[Items]]) -> Estimate:
    """The score, with its leave-one-story-out jackknife standard error."""
    rows = tallies(metric, name, stories)
    rows = rows[rows.any(axis=1)]
    total, count = rows.sum(axis=0), len(rows)
    value = float(metric.score(total))
    if np.isnan(value):
        return Estimate(None, None, count)
    left_out = metric.score(total - rows)
    if count < 2 or np.isnan(left_out).any():
        return Estimate(value, None, count)
    return Estimate(value, float(np.sqrt((count - 1) * left_out.var())), count, metric.lowest)


def estimates(metrics: Mapping[str, Metric], rows: Iterable[Items]) -> dict[str, Estimate]:
    stories = by_story(rows)
    return {name: estimate(metric, name, stories) for name, metric in metrics.items()}


def paired_difference(
    metric: Metric, name: str, first: Iterable[Items], second: Iterable[Items], resamples: int = RESAMPLES
) -> Difference | None:
    """Two runs on the same questions.

    The interval is a bootstrap over stories. The p-value swaps whole stories between the runs.
    """
    a, b = tallies(metric, name, by_story(first)), tallies(metric, name, by_story(second))
    used = a.any(axis=1) | b.any(axis=1)
    a, b, count = a[used], b[used], int(used.sum())
    total_a, total_b = a.sum(axis=0), b.sum(axis=0)
    score_a, score_b = float(metric.score(total_a)), float(metric.score(total_b))
    if np.isnan(score_a) or np.isnan(score_b):
        return None
    if count < 2:
        return Difference(score_a, score_b, None, None, count)

    generator = np.random.default_rng(0)
    gains, chance_gains = [], []
    for done in range(0, resamples, RESAMPLES_AT_ONCE):
        size = min(RESAMPLES_AT_ONCE, resamples - done)
        draws = generator.multinomial(count, np.full(count, 1 / count), size=size).astype(float)
        gains.append(metric.score(draws @ b) - metric.score(draws @ a))
        moved = generator.integers(0, 2, size=(size, count)).astype(float) @ (b - a)
        chance_gains.append(metric.score(total_b - moved) - metric.score(total_a + moved))
    chance = np.concatenate(chance_gains)
    as_large = np.isnan(chance) | (np.abs(chance) >= abs(score_b - score_a) - 1e-12)
    p_value = (1 + int(as_large.sum())) / (1 + resamples)
    gain = score_b - score_a
    span = max(1 - metric.lowest, abs(gain))
    reach = span * _reach(float(np.nanstd(np.concatenate(gains))) / span, count)
    return Difference(score_a, score_b, (max(-span, gain - reach), min(span, gain + reach)), p_value, count)


def _reach(spread: float, stories: int) -> float:
    """Half a 95% interval. A bootstrap's own percentiles are far too narrow with few stories."""
    if spread < 1e-9:
        return 1 - 0.05 ** (1 / stories)  # the share of stories that could still differ, unseen
    return _student_t(stories) * spread * (stories / (stories - 1)) ** 0.5


def _student_t(stories: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(stories - 1, 0.975))
