"""A group's score, which is the unweighted mean of its members' `tom_score`, with its error bar and paired test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from tom_tasks.metrics.metric import TOM_SCORE, Metric
from tom_tasks.metrics.statistics import (
    RESAMPLES,
    Difference,
    Estimate,
    Items,
    by_story,
    half_interval,
    paired_difference_of_means,
    tallies,
)


class Member(NamedTuple):
    benchmark: str  # members of one benchmark share their stories
    lowest: float  # that its tom_score can be
    rows: Sequence[Items]


@dataclass(frozen=True)
class MeanOfMembers(Metric):
    """An item is [the member's place, its item of tom_score]. As in lm-eval's table, a member with none counts as 0."""

    members: int

    def tally(self, items: list[Any]) -> list[float]:
        sums, counts = [0.0] * self.members, [0.0] * self.members
        for place, item in items:
            sums[place] += item
            counts[place] += 1
        return sums + counts

    def score(self, totals: np.ndarray) -> np.ndarray:
        sums, counts = np.split(totals, 2, axis=-1)
        return (sums / np.maximum(counts, 1)).mean(axis=-1)


class Spread(NamedTuple):
    stderr: float | None  # None if a member has under two stories
    effective_stories: int  # for Student's t, since a member with few stories may hold most of the variance


def group_estimate(members: Sequence[Member]) -> Estimate:
    metric = MeanOfMembers(len(members))
    value = float(metric.score(tallies(metric, TOM_SCORE, [_joined(members)])[0]))
    spread = _spread(members)
    lowest = fmean(member.lowest for member in members)
    return Estimate(value, spread.stderr, spread.effective_stories, lowest)


def group_difference(
    firsts: Sequence[Sequence[Member]], seconds: Sequence[Sequence[Member]], resamples: int = RESAMPLES
) -> Difference | None:
    """Each side has its members once for each seed, all on the same questions."""
    a, b = ([_joined(members) for members in side] for side in (firsts, seconds))
    found = paired_difference_of_means(MeanOfMembers(len(firsts[0])), TOM_SCORE, a, b, resamples)
    if found is None:
        return None
    # One bootstrap over all stories could draw none of a small member's.
    gains = [
        member._replace(rows=_gains([seed[at] for seed in firsts], [seed[at] for seed in seconds]))
        for at, member in enumerate(firsts[0])
    ]
    spread = _spread(gains)
    if spread.stderr is None:
        return found._replace(interval=None, p_value=None, stderr=None)
    span = 1 - fmean(member.lowest for member in gains)
    reach = span * half_interval(spread.stderr / span, spread.effective_stories)
    interval = (max(-span, found.gain - reach), min(span, found.gain + reach))
    return found._replace(interval=interval, stderr=spread.stderr)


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


def _gains(firsts: Sequence[Member], seconds: Sequence[Member]) -> list[Items]:
    """For each question of one member, B's mean over its seeds less A's."""
    gains: dict[tuple[str, str], float] = defaultdict(float)
    for sign, seeds in ((-1, firsts), (1, seconds)):
        for row in (row for seed in seeds for row in seed.rows if row[TOM_SCORE] is not None):
            gains[row["story_id"], row["question_id"]] += sign * row[TOM_SCORE] / len(seeds)
    return [
        {"story_id": story, "question_id": name, TOM_SCORE: gain} for (story, name), gain in gains.items()
    ]


def _spread(members: Sequence[Member]) -> Spread:
    """A jackknife within each benchmark. Unless members share stories, it gives the error of lm-eval's table."""
    metric = MeanOfMembers(len(members))
    stories = by_story(_joined(members))
    counts = tallies(metric, TOM_SCORE, stories)
    if (counts[:, len(members) :] > 0).sum(axis=0).min() < 2:
        return Spread(None, len(stories))
    left_out = metric.score(counts.sum(axis=0) - counts)
    benchmarks = np.array([story[0]["benchmark"] for story in stories])
    parts = [left_out[benchmarks == name] for name in np.unique(benchmarks)]
    freedoms = np.array([len(part) - 1 for part in parts])
    variances = freedoms * np.array([part.var() for part in parts])
    if variances.sum() < 1e-18:
        return Spread(0.0, len(stories))
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # by Welch and Satterthwaite
    return Spread(float(np.sqrt(variances.sum())), 1 + round(freedom))
