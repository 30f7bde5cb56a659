"""The runs of a group's members, gathered again."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tom_tasks.metrics.groups import Member, group_estimate
from tom_tasks.metrics.tom_score import SHARE_KNOWN, TOM_SCORE
from tom_tasks.report.marks import damage_of, flags_of_seeds
from tom_tasks.report.writers.table import Cell, floor_mark
from tom_tasks.runs.run import Run
from tom_tasks.runs.seeds import group_seeds, set_up_key

logger = logging.getLogger(__name__)
MEAN = "mean"  # the group of all the tasks in a summary


@dataclass(frozen=True, eq=False)
class GroupRun:
    """One group of one evaluation, under one filter. It goes by its first member's label."""

    name: str
    members: list[Run]

    @property
    def signatures(self) -> str:
        return " ".join(run.setup.signature for run in self.members)

    def cell(self) -> Cell:
        found = group_estimate(
            [Member(run.benchmark.name, list(map(run.rules.items, run.judgements))) for run in self.members]
        )
        is_damaged = any(map(damage_of, self.members))
        return Cell(
            found.value, found.stderr, found.interval(), floor_mark(found.value, 0.0), is_damaged, floor=0.0
        )


def groups_among(runs: Sequence[Run], tasks: Sequence[str] = ()) -> list[GroupRun]:
    """Those that were run as groups. Without `tasks`, all."""
    by_place = {(run.path, run.filter, run.task): run for run in runs}
    declared = {
        (run.path, run.filter, name): members
        for run in runs
        for name, members in run.setup.groups.items()
        if members and (name in tasks or not tasks)
    }
    groups = []
    for (path, filter_name, name), members in declared.items():
        if lacking := [task for task in members if (path, filter_name, task) not in by_place]:
            logger.warning(f"Left out: the group {name} in {path} has no usable run of {', '.join(lacking)}.")
        else:
            groups.append(GroupRun(name, [by_place[path, filter_name, task] for task in members]))
    return groups


def means_over_tasks(by_task: Mapping[str, Mapping[str, list[Run]]]) -> dict[str, list[GroupRun]]:
    """Takes each task's seeds by row. A row gets a mean if it has every task, with one seed or with equally many."""
    scorable = [rows for rows in by_task.values() if all(map(_counts_in_a_mean, rows.values()))]
    if len(scorable) < 2:
        return {}
    means = {}
    for name in scorable[0]:
        members = [rows.get(name, []) for rows in scorable]
        most = max(map(len, members))
        if all(len(seeds) in (1, most) for seeds in members):
            means[name] = [
                GroupRun(MEAN, [seeds[at % len(seeds)] for seeds in members]) for at in range(most)
            ]
    return means


def _counts_in_a_mean(seeds: Sequence[Run]) -> bool:
    """Not if trivial rules solve its benchmark. Nor if one answer is right throughout, which gives every model 0."""
    if seeds[0].benchmark.caveat:
        return False
    items = [row[TOM_SCORE] for row in seeds[0].rows if row[TOM_SCORE] is not None]
    metric = SHARE_KNOWN.fitted_to(items)
    return not np.isnan(metric.score(np.array(metric.tally(items), dtype=float)))


def seeds_of_group(name: str, seeds: Sequence[Run], groups: Sequence[GroupRun]) -> list[GroupRun]:
    """The group's runs whose first member has the set-up of `seeds`. That member may have been run again since."""
    run = seeds[0]
    # The names go first, since a set-up is hashed over all its questions.
    named = [
        g for g in groups if (g.name, g.members[0].task, g.members[0].name) == (name, run.task, run.name)
    ]
    alike = {
        group.members[0].path: group for group in named if set_up_key(group.members[0]) == set_up_key(run)
    }
    firsts = group_seeds([group.members[0] for group in alike.values()])
    return [alike[first.path] for own in firsts for first in own]


def flags_of_group(seeds: Sequence[GroupRun]) -> list[str]:
    """Its members' flags. One that holds for only some of them names those."""
    holders: dict[str, list[str]] = {}
    for runs in zip(*(seed.members for seed in seeds), strict=True):
        for flag in flags_of_seeds(runs):
            holders.setdefault(flag, []).append(runs[0].task)
    everyone = len(seeds[0].members)
    return [
        flag if len(tasks) == everyone else f"{flag} ({', '.join(tasks)})" for flag, tasks in holders.items()
    ]


def note_on(group: GroupRun) -> str:
    return f"{group.name} is the mean {TOM_SCORE} of {', '.join(run.task for run in group.members)}."
