"""What one row of the summary holds for one task: its seeds, and the mean of their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from tom_tasks.report.marks import flags_of_seeds
from tom_tasks.report.names import names_across_tasks
from tom_tasks.report.runs import Run
from tom_tasks.report.seeds import group_seeds
from tom_tasks.report.tables import Cell, Row, floor_mark
from tom_tasks.report.task_tables import scored_rows, with_best


@dataclass(frozen=True)
class Entry:
    name: str  # of its row
    seeds: list[Run]
    metrics: list[str]  # those that the summary shows for its task
    cells: dict[str, Cell]  # by metric
    flags: list[str]

    @property
    def task(self) -> str:
        return self.seeds[0].base_task

    def column(self, metric: str) -> str:
        return f"{self.task}/{metric}"


def entries_of(runs: Sequence[Run], metrics: Sequence[str]) -> list[Entry]:
    """Returns them task by task. `metrics` replace the headlines, and a task that has none of them is left out."""
    groups = group_seeds(runs)
    names = names_across_tasks([seeds[0] for seeds in groups])
    by_task: dict[str, dict[str, list[Run]]] = {}
    for name, seeds in zip(names, groups, strict=True):
        by_task.setdefault(seeds[0].base_task, {})[name] = seeds
    return [entry for seeds_by_name in by_task.values() for entry in _of_task(seeds_by_name, metrics)]


def _of_task(seeds_by_name: dict[str, list[Run]], metrics: Sequence[str]) -> list[Entry]:
    runs = [run for seeds in seeds_by_name.values() for run in seeds]
    shown = [metric for metric in metrics if any(metric in run.rules.metrics() for run in runs)]
    if not metrics:
        shown = [runs[0].scorer.headline]
    if not shown:
        return []

    rows_of_runs = iter(scored_rows(runs))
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
        seeds=len(cells),
        seed_sd=stdev(values),
    )
