"""Chooses the questions that `tom_questions` asks.

The choice is the start of one fixed order, so a smaller one is part of a larger one. Any change to that order
moves scores.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.question import Question, short_hash
from tom_tasks.metrics.scorer import Scorer

Unit = list[Question]  # questions that are asked together or not at all
Stratum = tuple[str, ...]  # a kind, and then ever finer labels


def chosen_ids(benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question], wanted: int) -> set[str]:
    """At least `wanted` of them, if there are so many. The last unit may go a little over."""
    chosen: set[str] = set()
    for unit in _in_order(_by_stratum(benchmark, _units(scorer, questions))):
        chosen.update(question["question_id"] for question in unit)
        if len(chosen) >= wanted:
            break
    return chosen


def _units(scorer: Scorer, questions: Sequence[Question]) -> dict[str, Unit]:
    field = "group" if scorer.metrics[scorer.headline].needs_whole_groups else "question_id"
    units = defaultdict(list)
    for question in questions:
        units[question.get(field) or question["story_id"]].append(question)
    return units


def _by_stratum(benchmark: Benchmark, units: dict[str, Unit]) -> dict[Stratum, list[Unit]]:
    """Each list is shuffled. A unit whose questions differ in a label has no value for it."""
    strata = defaultdict(list)
    for name in sorted(units, key=lambda name: short_hash(f"tom_questions/{name}")):
        described = [question | question["labels"] for question in units[name]]
        values = ({str(one.get(label)) for one in described} for label in ("kind", *benchmark.strata))
        strata[tuple(found.pop() if len(found) == 1 else "" for found in values)].append(units[name])
    return strata


def _in_order(strata: dict[Stratum, list[Unit]]) -> Iterator[Unit]:
    """At its turn, a stratum gives a unit of the story that has given fewest so far."""
    given: Counter[str] = Counter()
    queues = {stratum: [(0, place) for place in range(len(units))] for stratum, units in strata.items()}
    for stratum in _turns([stratum for stratum, units in strata.items() for _ in units]):
        while True:
            count, place = heapq.heappop(queues[stratum])
            unit = strata[stratum][place]
            story = unit[0]["story_id"]
            if count == given[story]:
                break
            heapq.heappush(queues[stratum], (given[story], place))  # its count was out of date
        given[story] += 1
        yield unit


def _turns(strata: list[Stratum], depth: int = 1) -> list[Stratum]:
    """Orders them so that every start of the list has each kind, and each label within a kind, in proportion."""
    if depth > len(strata[0]):
        return strata
    branches = defaultdict(list)
    for stratum in strata:
        branches[stratum[:depth]].append(stratum)
    timed = []
    for branch, own in branches.items():
        # With one phase for all, small branches would never come early.
        phase = int(short_hash("/".join(branch)), 16) / 16**12
        timed += [((turn + phase) / len(own), stratum) for turn, stratum in enumerate(_turns(own, depth + 1))]
    return [stratum for _, stratum in sorted(timed)]
