"""Scores, error bars and paired tests. The story is the unit of chance throughout."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from tom_tasks.metrics.metric import Metric

Judgement = dict[str, Any]  # what a scorer found: JSON, logged with each sample
Items = dict[str, Any]  # question_id, story_id, and each metric's item; None where a question does not count

SomeMetric = TypeVar("SomeMetric", bound=Metric)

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
    stderr: float | None = None  # of the gain; 0 if every story shows the same one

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


def fitted(metric: SomeMetric, name: str, stories: Iterable[list[Items]]) -> SomeMetric:
    items = (row[name] for story in stories for row in story if row.get(name) is not None)
    return cast(SomeMetric, metric.fitted_to(items))


def tallies(metric: Metric, name: str, stories: list[list[Items]]) -> np.ndarray:
    rows = [metric.tally([row[name] for row in story if row.get(name) is not None]) for story in stories]
    return np.array(rows, dtype=float).reshape(len(stories), len(metric.tally([])))


def estimate(metric: Metric, name: str, stories: list[list[Items]]) -> Estimate:
    """The score, with its leave-one-story-out jackknife standard error."""
    metric = fitted(metric, name, stories)
    rows = tallies(metric, name, stories)
    rows = rows[rows.any(axis=1)]
    total, count = rows.sum(axis=0), len(rows)
    value = float(metric.score(total))
    if np.isnan(value):
        return Estimate(metric.if_nothing_to_score, None, count)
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
    """Two runs on the same questions."""
    return paired_difference_of_means(metric, name, [first], [second], resamples)


def paired_difference_of_means(
    metric: Metric,
    name: str,
    firsts: Sequence[Iterable[Items]],
    seconds: Sequence[Iterable[Items]],
    resamples: int = RESAMPLES,
) -> Difference | None:
    """Two sides on the same questions. A side has a run for each seed, and its score is their mean.

    The interval is a bootstrap over stories. The p-value swaps whole stories between the sides. A story is
    drawn or swapped in all seeds at once, so more seeds never count as more stories.
    """
    sides = [[by_story(run) for run in side] for side in (firsts, seconds)]
    metric = fitted(metric, name, (story for side in sides for stories in side for story in stories))
    # Both are indexed by seed, story and count.
    a, b = (np.stack([tallies(metric, name, stories) for stories in side]) for side in sides)
    used = a.any(axis=(0, 2)) | b.any(axis=(0, 2))
    a, b, count = a[:, used], b[:, used], int(used.sum())
    score_a, score_b = (float(metric.score(side.sum(axis=1)).mean()) for side in (a, b))
    if np.isnan(score_a) or np.isnan(score_b):
        return None
    if count < 2:
        return Difference(score_a, score_b, None, None, count)

    generator = np.random.default_rng(0)
    gains, chance_gains = [], []
    for done in range(0, resamples, RESAMPLES_AT_ONCE):
        size = min(RESAMPLES_AT_ONCE, resamples - done)
        draws = generator.multinomial(count, np.full(count, 1 / count), size=size).astype(float)
        gains.append(metric.score(draws @ b).mean(axis=0) - metric.score(draws @ a).mean(axis=0))
        swaps = generator.integers(0, 2, size=(size, count)).astype(float)
        chance_gains.append(_gains_after_swaps(metric, a, b, swaps))
    gain = score_b - score_a
    chance = np.concatenate(chance_gains)
    as_large = np.isnan(chance) | (np.abs(chance) >= abs(gain) - 1e-12)
    p_value = (1 + int(as_large.sum())) / (1 + resamples)
    stderr = float(np.nanstd(np.concatenate(gains)))
    span = max(1 - metric.lowest, abs(gain))
    # A bootstrap's own spread, and its percentiles, are too narrow with few stories.
    reach = span * half_interval(stderr / span * (count / (count - 1)) ** 0.5, count)
    interval = (max(-span, gain - reach), min(span, gain + reach))
    return Difference(score_a, score_b, interval, p_value, count, stderr)


def _gains_after_swaps(metric: Metric, a: np.ndarray, b: np.ndarray, swaps: np.ndarray) -> np.ndarray:
    """A difference of means is the mean difference over all pairs of seeds, however many each side has."""
    totals_a, totals_b = a.sum(axis=1), b.sum(axis=1)
    swapped_a, swapped_b = swaps @ a, swaps @ b
    gains = []
    for seed_a, seed_b in product(range(len(a)), range(len(b))):
        moved = swapped_b[seed_b] - swapped_a[seed_a]
        gains.append(metric.score(totals_b[seed_b] - moved) - metric.score(totals_a[seed_a] + moved))
    return np.mean(gains, axis=0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction. The chance that any true null gets a corrected value under a level is at most that level."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p_value)) for p_value in corrected]


def half_interval(stderr: float, stories: int) -> float:
    """Half the 95% interval of a difference between two shares."""
    if stderr < 1e-9:
        return 1 - 0.05 ** (1 / stories)  # the share of stories that could still differ, unseen
    return _student_t(stories) * stderr


def _student_t(stories: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(stories - 1, 0.975))
