"""One table for all tasks: a row for each model, and a column for each headline."""

from collections.abc import Sequence
from dataclasses import replace

from tom_tasks.report.names import label_across_tasks, natural_order
from tom_tasks.report.runs import Run
from tom_tasks.report.tables import FLAGGED, SUMMARY, Row, Table
from tom_tasks.report.task_tables import by_task, notes_on, scored_rows


def summary_table(runs: Sequence[Run], metrics: Sequence[str] = ()) -> Table:
    """`metrics` replace the headlines."""
    label_across_tasks(runs)
    columns: dict[str, str] = {}
    scored: dict[str, dict[str, Row]] = {}  # by model, then task
    shown, gaps = [], []
    for task, alike in by_task(runs).items():
        names = [name for name in metrics if any(name in run.rules.metrics() for run in alike)]
        if not metrics:
            names = [alike[0].scorer.headline]
        if not names:
            continue
        shown += alike
        columns |= {f"{task}/{name}": f"{task} {name}" for name in names}
        for run, row in zip(alike, scored_rows(alike), strict=False):
            cells = {f"{task}/{name}": row.cells[name] for name in names if name in row.cells}
            scored.setdefault(run.label, {})[task] = replace(row, cells=cells)
            if not cells and (helper := run.scorer.helper_model):
                gaps.append(f"{run.label} has no {task} {names[0]}: it was run without its {helper.role}.")
    rows = [_joined(name, scored[name]) for name in sorted(scored, key=natural_order)]
    notes = [*notes_on(shown, rows, columns, several_tasks=True), *gaps]
    title = "chosen scores" if metrics else "headline scores"
    return Table(SUMMARY, title, columns, rows, notes)


def _joined(name: str, rows: dict[str, Row]) -> Row:
    """A flag that holds for only some of the tasks names them, and marks their cells."""
    tasks_of: dict[str, list[str]] = {}
    for task, row in rows.items():
        for flag in row.flags:
            tasks_of.setdefault(flag, []).append(task)
    flags, flagged_columns = [], {}
    for flag, tasks in tasks_of.items():
        flags.append(flag if len(tasks) == len(rows) else f"{', '.join(tasks)}: {flag}")
        if len(tasks) < len(rows):
            flagged_columns[flags[-1]] = [column for task in tasks for column in rows[task].cells]
    flagged = {column for columns in flagged_columns.values() for column in columns}
    cells = {
        column: replace(cell, mark=cell.mark + FLAGGED) if column in flagged else cell
        for row in rows.values()
        for column, cell in row.cells.items()
    }
    return Row(name, "model", cells, flags, " ".join(row.source for row in rows.values()), flagged_columns)
