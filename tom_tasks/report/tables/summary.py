"""One table for all tasks: a row for each model and method, and a column for each headline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import mode

from tom_tasks.report.groups import note_on
from tom_tasks.report.tables.cost import with_costs
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.tables.significance import mark_differences
from tom_tasks.report.tables.task_tables import INTERVALS, listing, notes_on
from tom_tasks.report.writers.table import FLAGGED, SUMMARY, Cell, Row, Table
from tom_tasks.runs.names import natural_order

FLOOR = "Floor"


def summary_table(
    entries: Sequence[Entry], are_headlines: bool = True, against: str | None = None, cost: bool = False
) -> Table:
    """`against` names the method that the others are tested against."""
    test_notes = [] if against is None else mark_differences(entries, against)
    columns = {
        entry.column(metric): f"{entry.task} {metric}" for entry in entries for metric in entry.metrics
    }

    by_name: dict[str, list[Entry]] = {}
    for entry in sorted(
        entries, key=lambda entry: (natural_order(entry.seeds[0].name), natural_order(entry.name))
    ):
        by_name.setdefault(entry.name, []).append(entry)
    rows = [_joined(name, of_row) for name, of_row in by_name.items()]
    floors = _usual_floors(rows, list(columns))

    shown = [run for entry in entries if not entry.group for run in entry.seeds]
    caption, *notes = notes_on(shown, rows, columns, several_tasks=True, error_bars=_error_bars(entries))
    notes = [caption, *test_notes, *notes, *_floor_notes(rows, floors, columns), *_gaps(entries)]
    notes += dict.fromkeys(note_on(entry.group[0]) for entry in entries if entry.group)
    if floors:
        rows.append(Row(FLOOR, "baseline", {column: Cell(floor) for column, floor in floors.items()}))
    table = Table(SUMMARY, "headline scores" if are_headlines else "chosen scores", columns, rows, notes)
    return with_costs(table, entries) if cost else table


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
            flag = f"{', '.join(names)}: {flag}"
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
    return Row(name, "model", cells, flags, signatures, flagged_columns)


def _error_bars(entries: Sequence[Entry]) -> str:
    """Says what follows a score, and over how many seeds."""
    averaged = [entry for entry in entries if len(entry.seeds) > 1]
    if not averaged:
        return INTERVALS
    usual = mode(len(entry.seeds) for entry in averaged)
    text = f"the mean ± the sample standard deviation over {usual} seeds"
    others = [
        f"{len(entry.seeds)} for {entry.name} on {entry.task}"
        for entry in averaged
        if len(entry.seeds) != usual
    ]
    if others:
        text += f" ({'; '.join(others)})"
    if len(averaged) < len(entries):
        text += ", or a single run's score with its 95% interval clustered by story in brackets"
    return text


def _usual_floors(rows: Sequence[Row], columns: Sequence[str]) -> dict[str, float]:
    """A floor depends on the questions that were asked, so each column gets the one that most rows have."""
    floors = {}
    for column in columns:
        cells = [row.cells[column] for row in rows if column in row.cells]
        if known := [cell.floor for cell in cells if cell.floor is not None]:
            floors[column] = mode(known)
    return floors


def _floor_notes(rows: Sequence[Row], floors: dict[str, float], columns: dict[str, str]) -> Iterator[str]:
    if floors:
        yield f"{FLOOR}: the score of the best trivial baseline, which uses no model."
    others = [
        f"{row.name} on {columns[column]} {Cell(cell.floor)}"
        for row in rows
        for column, cell in row.cells.items()
        if cell.floor is not None and str(Cell(cell.floor)) != str(Cell(floors[column]))
    ]
    if others:
        yield f"Other questions or another method give these rows a floor of their own: {listing(others)}."


def _gaps(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        if not entry.cells and (helper := entry.seeds[0].scorer.helper_model):
            yield f"{entry.name} has no {entry.task} {entry.metrics[0]}: it was run without its {helper.role}."
