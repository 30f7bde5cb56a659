"""One table for all tasks: a row for each model and method, and a column for each headline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import mode

from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.report.groups import MEAN, note_on
from tom_tasks.report.tables.cost import with_costs
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.tables.significance import mark_differences
from tom_tasks.report.tables.task_tables import INTERVALS, listing, notes_on, notes_on_readings
from tom_tasks.report.writers.table import FLAGGED, SUMMARY, Cell, Row, Table
from tom_tasks.runs.names import natural_order, plain_label

FLOOR, SHORTCUT = "Floor", "Shortcut"


def summary_table(
    entries: Sequence[Entry], are_headlines: bool = True, against: str | None = None, cost: bool = False
) -> Table:
    """`against` names the method that the others are tested against."""
    test_notes = [] if against is None else mark_differences(entries, against)
    columns = {
        entry.column(metric): _heading(entry, metric, are_headlines)
        for entry in entries
        for metric in entry.metrics
    }

    by_name: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=_row_order):
        by_name.setdefault(entry.name, []).append(entry)
    rows = [_joined(name, of_row) for name, of_row in by_name.items()]
    usual = _usual_cells(rows, list(columns))

    shown = [run for entry in entries if not entry.group for run in entry.seeds]
    caption, *marks = notes_on(shown, rows, columns, _error_bars(entries))
    notes = [
        caption,
        *_column_notes(entries, are_headlines),
        *test_notes,
        *marks,
        *_baseline_notes(rows, usual, columns),
        *_gaps(entries),
        # Under our reading, that the authors' rule errs casts no doubt on the table.
        *notes_on_readings([run for run in shown if run.rules.reading != ROBUST], several_tasks=True),
    ]
    if usual:
        rows.append(Row(FLOOR, "baseline", {column: Cell(cell.floor) for column, cell in usual.items()}))
    if shortcuts := {column: Cell(cell.shortcut) for column, cell in usual.items() if cell.shortcut_name}:
        rows.append(Row(SHORTCUT, "baseline", shortcuts))
    table = Table(SUMMARY, "headline scores" if are_headlines else "chosen scores", columns, rows, notes)
    return with_costs(table, entries) if cost else table


def _row_order(entry: Entry) -> tuple[object, ...]:
    """Model by model, with the benchmark's own prompt first. Renaming a method does not move its row."""
    run = replace(entry.seeds[0], method_title="")
    return natural_order(run.name), natural_order(plain_label(run)), natural_order(entry.name)


def _heading(entry: Entry, metric: str, is_headline: bool) -> str:
    if entry.group:
        return f"{'Mean' if entry.task == MEAN else entry.task} {metric}"
    return entry.task_in_print if is_headline else f"{entry.task_in_print} {metric}"


def _column_notes(entries: Sequence[Entry], are_headlines: bool) -> Iterator[str]:
    of_tasks = {entry.task: entry for entry in entries if not entry.group}
    if are_headlines and of_tasks:
        told = [f"{entry.task_in_print}: {_described(entry)}" for entry in of_tasks.values()]
        yield f"{'. '.join(told)}."
    yield from dict.fromkeys(note_on(e.group[0]) for e in entries if e.group and e.task != MEAN)
    if means := [entry for entry in entries if entry.task == MEAN]:
        titles = [of_tasks[run.base_task].task_in_print for run in means[0].group[0].members]
        note = f"Mean {TOM_SCORE}: the share of questions known, with guessing at 0, averaged over {', '.join(titles)}."
        if len(means) < len({entry.name for entry in entries}):
            note += " A row has none if it lacks one of these, or if their numbers of seeds differ."
        yield note


def _described(entry: Entry) -> str:
    (metric,) = entry.metrics
    return entry.seeds[0].scorer.headline_in_words or ("accuracy" if metric == "acc" else metric)


def _joined(name: str, entries: Sequence[Entry]) -> Row:
    """A flag that holds for only some of the tasks names them, and marks their cells."""
    # A group repeats its members' flags, so it speaks for itself only where they have no columns.
    tasks = {entry.task for entry in entries}
    speakers = [entry for entry in entries if not (entry.group and entry.members <= tasks)]
    holders: dict[str, list[Entry]] = {}
    for entry in speakers:
        for flag in entry.flags:
            holders.setdefault(flag, []).append(entry)
    flags, flagged_columns = [], {}
    for flag, some in holders.items():
        if len(some) < len(speakers):
            names = [entry.task for entry in some]
            flag = f"{flag} ({', '.join(entry.task_in_print for entry in some)})"
            concerned = [entry for entry in entries if {entry.task, *entry.members}.intersection(names)]
            flagged_columns[flag] = [entry.column(metric) for entry in concerned for metric in entry.cells]
        flags.append(flag)
    if len({entry.seeds[0].setup.method_file for entry in entries}) > 1:
        flags.append("the method's file differs between the tasks")

    flagged = {column for columns in flagged_columns.values() for column in columns}
    cells = {entry.column(metric): cell for entry in entries for metric, cell in entry.cells.items()}
    for column in flagged:
        cells[column] = replace(cells[column], mark=cells[column].mark + FLAGGED)
    runs = {id(run): run for entry in entries for seeds in entry.seeds_by_task for run in seeds}
    signatures = " ".join(run.setup.signature for run in runs.values())
    return Row(name, "model", cells, flags, signatures, flagged_columns, entries[0].name_in_print)


def _error_bars(entries: Sequence[Entry]) -> str:
    """Says what follows a score, and over how many seeds."""
    averaged = [entry for entry in entries if len(entry.seeds) > 1]
    if not averaged:
        return INTERVALS
    usual = mode(len(entry.seeds) for entry in averaged)
    text = f"the mean ± the sample standard deviation over {usual} seeds"
    others = [f"{len(entry.seeds)} for {entry.place}" for entry in averaged if len(entry.seeds) != usual]
    if others:
        text += f" ({'; '.join(others)})"
    if len(averaged) < len(entries):
        text += ", or a single run's score with its 95% interval clustered by story in brackets"
    return text


def _usual_cells(rows: Sequence[Row], columns: Sequence[str]) -> dict[str, Cell]:
    """Baselines depend on the questions that were asked, so each column gets a cell with those of most rows."""
    usual = {}
    for column in columns:
        cells = [row.cells[column] for row in rows if column in row.cells]
        if known := [cell for cell in cells if cell.floor is not None]:
            commonest = mode((cell.floor, cell.shortcut) for cell in known)
            usual[column] = next(cell for cell in known if (cell.floor, cell.shortcut) == commonest)
    return usual


def _baseline_notes(rows: Sequence[Row], usual: dict[str, Cell], columns: dict[str, str]) -> Iterator[str]:
    if usual:
        yield f"{FLOOR}: the score of the best trivial baseline, which uses no model."
    shortcuts = {column: cell for column, cell in usual.items() if cell.shortcut_name}
    rules = [
        f"{cell.shortcut_name} on {columns[at]}"
        for at, cell in shortcuts.items()
        if cell.shortcut != cell.floor
    ]
    if shortcuts:
        named = f" ({'; '.join(rules)})" if rules else ""
        yield f"{SHORTCUT}: the score of the best known rule, trivial or not{named}."
    others = [
        f"{row.name_in_print} on {columns[column]} {Cell(cell.floor)}"
        for row in rows
        for column, cell in row.cells.items()
        if cell.floor is not None and str(Cell(cell.floor)) != str(Cell(usual[column].floor))
    ]
    if others:
        yield f"Other questions or another method give these rows a floor of their own: {listing(others)}."


def _gaps(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        if not entry.cells and (helper := entry.seeds[0].scorer.helper_model):
            yield f"{entry.place} has no {entry.metrics[0]}: it was run without its {helper.role}."
