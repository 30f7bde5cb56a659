"""What one row of the summary holds for one task: its seeds, and the mean of their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.report.groups import GroupRun, flags_of_group, means_over_tasks, seeds_of_group
from tom_tasks.report.marks import flags_of_seeds
from tom_tasks.report.tables.task_tables import scored_rows, with_best
from tom_tasks.report.writers.table import Cell, Row, floor_mark
from tom_tasks.runs.names import names_across_tasks, names_in_print
from tom_tasks.runs.run import Run
from tom_tasks.runs.seeds import group_seeds


@dataclass(frozen=True)
class Entry:
    name: str  # of its row
    seeds: list[Run]
    metrics: list[str]  # those that the summary shows for its task
    cells: dict[str, Cell]  # by metric
    flags: list[str]
    group: Sequence[GroupRun] = ()  # For a group, its seeds. Then `seeds` are those of its first member.
    name_in_print: str = ""  # of its row
    task_in_print: str = ""

    @property
    def task(self) -> str:
        return self.group[0].name if self.group else self.seeds[0].base_task

    @property
    def seeds_by_task(self) -> list[Sequence[Run]]:
        """Those of its one task, or of each member of its group."""
        if not self.group:
            return [self.seeds]
        return list(zip(*(seed.members for seed in self.group), strict=True))

    @property
    def members(self) -> set[str]:
        """The tasks of its group, if it is one."""
        return {run.base_task for seed in self.group for run in seed.members}

    @property
    def place(self) -> str:
        """As a note names it."""
        return f"{self.name_in_print} on {self.task_in_print}"

    def column(self, metric: str) -> str:
        return f"{self.task}/{metric}"


def entries_of(
    runs: Sequence[Run],
    metrics: Sequence[str] = (),
    groups: Sequence[GroupRun] = (),
    tasks: Sequence[str] = (),
) -> list[Entry]:
    """Returns those of the groups, then task by task, and then those of the mean over the tasks.

    `metrics` replace the headlines, and a task that has none of them is left out. With `tasks`, the other runs
    count only as members of the groups.
    """
    set_ups = group_seeds(runs)
    named = list(zip(names_across_tasks([seeds[0] for seeds in set_ups]), set_ups, strict=True))
    by_task: dict[str, dict[str, list[Run]]] = {}
    for name, seeds in named:
        if seeds[0].task in tasks or not tasks:
            by_task.setdefault(seeds[0].base_task, {})[name] = seeds
    entries = []
    for group_name in dict.fromkeys(group.name for group in groups):
        seeds_by_name = {
            name: own for name, seeds in named if (own := seeds_of_group(group_name, seeds, groups))
        }
        entries += _of_group(seeds_by_name)
    has_mean = any(entry.members == by_task.keys() for entry in entries)
    entries += [entry for seeds_by_name in by_task.values() for entry in _of_task(seeds_by_name, metrics)]
    if not has_mean and (TOM_SCORE in metrics or not metrics):
        entries += _of_group(means_over_tasks(by_task))

    names = names_in_print({entry.name: entry.seeds[0] for entry in entries})
    titles = _titles([seeds[0] for seeds_by_name in by_task.values() for seeds in seeds_by_name.values()])
    return [
        replace(entry, name_in_print=names[entry.name], task_in_print=titles.get(entry.task, entry.task))
        for entry in entries
    ]


def _titles(runs: Sequence[Run]) -> dict[str, str]:
    """By task, its benchmark's title, and what sets it apart from the benchmark's main task."""
    titles = {}
    for run in runs:
        benchmark, task = run.benchmark, run.base_task
        title = benchmark.title or benchmark.name
        is_alone = all(other.base_task == task for other in runs if other.benchmark is benchmark)
        if not (task == benchmark.name or (task == benchmark.main_task and is_alone)):
            title += f" ({task.removeprefix(f'{benchmark.name}_')})"
        titles[task] = run.task_title or title
    return titles


def _of_group(seeds_by_name: dict[str, list[GroupRun]]) -> list[Entry]:
    means = [
        Row(name, "model", {TOM_SCORE: _mean([seed.cell() for seed in seeds])})
        for name, seeds in seeds_by_name.items()
    ]
    return [
        Entry(
            row.name,
            [seed.members[0] for seed in seeds],
            [TOM_SCORE],
            row.cells,
            flags_of_group(seeds),
            seeds,
        )
        for row, seeds in zip(with_best(means, []), seeds_by_name.values(), strict=True)
    ]


def _of_task(seeds_by_name: dict[str, list[Run]], metrics: Sequence[str]) -> list[Entry]:
    runs = [run for seeds in seeds_by_name.values() for run in seeds]
    shown = [metric for metric in metrics if any(metric in run.rules.metrics() for run in runs)]
    if not metrics:
        shown = [runs[0].scorer.headline]
    if not shown:
        return []

    rows_of_runs = iter(scored_rows(runs, shown))
    means = []
    for name, seeds in seeds_by_name.items():
        rows = [next(rows_of_runs) for _ in seeds]
        scored = [metric for metric in shown if metric in rows[0].cells]
        means.append(
            Row(name, "model", {metric: _mean([row.cells[metric] for row in rows]) for metric in scored})
        )
    set_ups = [seeds[0] for seeds in seeds_by_name.values()]
    return [
        Entry(row.name, seeds, shown, row.cells, flags_of_seeds(seeds, set_ups))
        for row, seeds in zip(with_best(means, runs), seeds_by_name.values(), strict=True)
    ]


def _mean(cells: Sequence[Cell]) -> Cell:
    """A mean has no interval or standard error, so that neither can be taken for its spread over seeds."""
    if len(cells) == 1:
        return replace(cells[0], seeds=1)
    values = [cell.value for cell in cells if cell.value is not None]
    if len(values) < len(cells):
        return Cell(None, seeds=len(cells))
    mean, floor = fmean(values), cells[0].floor
    return Cell(
        mean,
        mark=floor_mark(mean, floor),
        is_damaged=any(cell.is_damaged for cell in cells),
        floor=floor,
        shortcut=cells[0].shortcut,
        shortcut_name=cells[0].shortcut_name,
        seeds=len(cells),
        seed_sd=stdev(values),
    )
