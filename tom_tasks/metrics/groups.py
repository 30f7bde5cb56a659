"""A group's score, which is the unweighted mean of its members' `tom_score`, with its error bar and paired test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tom_tasks.metrics.metric import Metric
from tom_tasks.metrics.statistics import (
    RESAMPLES,
    Difference,
    Estimate,
    Items,
    by_story,
    fitted,
    half_interval,
    paired_difference_of_means,
    tallies,
)
from tom_tasks.metrics.tom_score import SHARE_KNOWN, TOM_SCORE, ShareKnown


class Member(NamedTuple):
    benchmark: str  # members of one benchmark share their stories
    rows: Sequence[Items]


@dataclass(frozen=True)
class MeanOfMembers(Metric):
    """An item is [the member's place, its item of tom_score]. As in lm-eval's table, a member with none counts as 0."""

    members: tuple[ShareKnown, ...]

    lowest = SHARE_KNOWN.lowest

    def fitted_to(self, items: Iterable[Any]) -> "MeanOfMembers":
        each = zip(self.members, self._by_member(items), strict=True)
        return replace(self, members=tuple(member.fitted_to(own) for member, own in each))

    def tally(self, items: list[Any]) -> list[float]:
        each = zip(self.members, self._by_member(items), strict=True)
        return [count for member, own in each for count in member.tally(own)]

    def score(self, totals: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self.scores_of_members(totals)).mean(axis=0)

    def scores_of_members(self, totals: np.ndarray) -> np.ndarray:
        """The first index is the member's place."""
        ends = list(accumulate(len(member.tally([])) for member in self.members))
        each = zip(self.members, np.split(totals, ends[:-1], axis=-1), strict=True)
        return np.array([member.score(own) for member, own in each])

    def _by_member(self, items: Iterable[Any]) -> list[list[Any]]:
        by_member: list[list[Any]] = [[] for _ in self.members]
        for place, item in items:
            by_member[place].append(item)
        return by_member


class Jackknife(NamedTuple):
    value: float
    left_out: np.ndarray  # the score without each story; NaN if a member then has nothing to score
    benchmarks: np.ndarray  # that of each story


class Spread(NamedTuple):
    stderr: float | None  # None if a member rests on one story, or on none
    effective_stories: int  # for Student's t, since a member with few stories may hold most of the variance


def group_estimate(members: Sequence[Member]) -> Estimate:
    found = _jackknife(members)
    spread = _spread(found.left_out, found.benchmarks)
    return Estimate(found.value, spread.stderr, spread.effective_stories, MeanOfMembers.lowest)


def group_difference(
    firsts: Sequence[Sequence[Member]], seconds: Sequence[Sequence[Member]], resamples: int = RESAMPLES
) -> Difference | None:
    """Each side has its members once for each seed, all on the same questions."""
    a, b = ([_joined(members) for members in side] for side in (firsts, seconds))
    found = paired_difference_of_means(_metric_of(firsts[0]), TOM_SCORE, a, b, resamples)
    if found is None:
        return None
    # One bootstrap over all stories could draw none of a small member's.
    of_a, of_b = ([_jackknife(members) for members in side] for side in (firsts, seconds))
    without_a, without_b = (np.mean([seed.left_out for seed in side], axis=0) for side in (of_a, of_b))
    spread = _spread(without_b - without_a, of_a[0].benchmarks)
    if spread.stderr is None:
        return found._replace(interval=None, p_value=None, stderr=None)
    span = 1 - MeanOfMembers.lowest
    reach = span * half_interval(spread.stderr / span, spread.effective_stories)
    interval = (max(-span, found.gain - reach), min(span, found.gain + reach))
    return found._replace(interval=interval, stderr=spread.stderr)


def _metric_of(members: Sequence[Member]) -> MeanOfMembers:
    return MeanOfMembers((SHARE_KNOWN,) * len(members))


def _joined(members: Sequence[Member]) -> list[Items]:
    return [
        {
            "benchmark": member.benchmark,
            "story_id": f"{member.benchmark}/{row['story_id']}",
            "question_id": f"{place}/{row['question_id']}",
            TOM_SCORE: [place, row[TOM_SCORE]],
        }
        for place, member in enumerate(members)
        for row in member.rows
        if row[TOM_SCORE] is not None
    ]


def _jackknife(members: Sequence[Member]) -> Jackknife:
    stories = by_story(_joined(members))
    metric = fitted(_metric_of(members), TOM_SCORE, stories)
    counts = tallies(metric, TOM_SCORE, stories)
    total = counts.sum(axis=0)
    left_out = metric.scores_of_members(total - counts).mean(axis=0)
    return Jackknife(
        float(metric.score(total)), left_out, np.array([story[0]["benchmark"] for story in stories])
    )


def _spread(left_out: np.ndarray, benchmarks: np.ndarray) -> Spread:
    """A jackknife within each benchmark. Unless members share stories, it gives the error of lm-eval's table."""
    if len(left_out) < 2 or np.isnan(left_out).any():
        return Spread(None, len(left_out))
    parts = [left_out[benchmarks == name] for name in np.unique(benchmarks)]
    freedoms = np.array([len(part) - 1 for part in parts])
    variances = freedoms * np.array([part.var() for part in parts])
    if variances.sum() < 1e-18:
        return Spread(0.0, len(left_out))
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # by Welch and Satterthwaite
    return Spread(float(np.sqrt(variances.sum())), 1 + round(freedom))
