"""The page's first screen: who ranks first, who is clear of the floor, and whom the audit flags."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.report.audit.findings import Audit
from tom_tasks.report.groups import MEAN
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.tables.figures import scored_rows
from tom_tasks.report.writers.document import Bullets, RemarkedCell
from tom_tasks.report.writers.table import Cell, Row, Table

STANDINGS = ("above the floor", "within noise of the floor", "below the floor", "without an interval")
ABOVE, WITHIN_NOISE, BELOW, NO_INTERVAL = STANDINGS
FLAGGED = "flagged by the audit"
MOST_FLAGS = 4  # More would push the table off the screen.

Interval = tuple[float, float]
Place = tuple[str, str]  # the names of a row and a column


def verdict_on(
    summary: Table, entries: Sequence[Entry], audits: Sequence[Audit], titles: Mapping[str, str]
) -> tuple[Bullets, Table]:
    """A few sentences, and the summary with its rows ranked and its scores remarked on."""
    flags = _flags(audits, entries, titles)
    scored = [column for column in summary.without_costs().columns if scored_rows(summary, column)]
    if not scored:
        return Bullets(list(flags)), summary
    column = next((column for column in scored if column == f"{MEAN}/{TOM_SCORE}"), scored[0])
    ranked = sorted(
        scored_rows(summary, column),
        key=lambda row: row.cells[column].value or 0,
        reverse=_is_higher_better(column, entries),
    )
    names = {row.name for row in ranked}
    rows = ranked + [row for row in summary.rows if row.kind != "model" or row.name not in names]

    intervals = {
        (entry.name, entry.column(metric)): _interval(entry, metric)
        for entry in entries
        for metric in entry.cells
    }
    standings, flagged = _standings(summary, intervals), _flagged_cells(entries, audits)
    rows = [_with_remarks(row, standings, flagged) if row.kind == "model" else row for row in rows]
    heading = summary.columns[column]
    notes = [*summary.notes, f"Rows are ranked by {heading}.", *_about_noise(standings, entries)]
    sentences = [_first_place(ranked, column, heading, intervals), *_tally(standings), *flags]
    return Bullets(sentences), replace(summary, rows=rows, notes=notes)


def _is_higher_better(column: str, entries: Sequence[Entry]) -> bool:
    return all(
        entry.seeds[0].rules.metrics()[metric].higher_is_better
        for entry in entries
        for metric in entry.cells
        if entry.column(metric) == column
    )


def _standings(summary: Table, intervals: Mapping[Place, Interval | None]) -> dict[Place, str]:
    """For each score that has a floor."""
    return {
        (row.name, column): _standing(intervals[row.name, column], floor)
        for column in summary.columns
        for row in scored_rows(summary, column)
        if (floor := row.cells[column].floor) is not None
    }


def _interval(entry: Entry, metric: str) -> Interval | None:
    """Seeds share their stories, so their mean is taken to be no surer than one of them."""
    if len(entry.seeds) == 1:
        return entry.cells[metric].interval
    if entry.group:
        found = [seed.cell().interval for seed in entry.group]
    else:
        found = [run.scores(names=[metric])[metric].interval() for run in entry.seeds]
    intervals = [interval for interval in found if interval]
    if len(intervals) < len(found):
        return None
    return fmean(low for low, _ in intervals), fmean(high for _, high in intervals)


def _standing(interval: Interval | None, floor: float) -> str:
    if interval is None:
        return NO_INTERVAL
    low, high = interval
    if low > floor + 1e-9:
        return ABOVE
    return BELOW if high < floor - 1e-9 else WITHIN_NOISE


def _flagged_cells(entries: Sequence[Entry], audits: Sequence[Audit]) -> set[Place]:
    flagged = {id(audit.run) for audit in audits if is_flagged(audit)}
    return {
        (entry.name, entry.column(metric))
        for entry in entries
        for metric in entry.cells
        if any(id(run) in flagged for seeds in entry.seeds_by_task for run in seeds)
    }


def is_flagged(audit: Audit) -> bool:
    return any(finding.is_flagged for finding in audit.findings.values())


def _with_remarks(row: Row, standings: dict[Place, str], flagged: set[Place]) -> Row:
    cells: dict[str, Cell] = {}
    for column, cell in row.cells.items():
        standing = standings.get((row.name, column), ABOVE)
        remarks = [] if standing == ABOVE else [standing]
        if (row.name, column) in flagged:
            remarks.append(FLAGGED)
        cells[column] = RemarkedCell(**vars(cell), remarks=remarks)
    return replace(row, cells=cells)


def _first_place(
    ranked: Sequence[Row], column: str, heading: str, intervals: Mapping[Place, Interval | None]
) -> str:
    first, *others = ranked
    score = f"{replace(first.cells[column], mark='', difference=None)} on {heading}"
    text = f"{first.name_in_print} {'ranks first, with' if others else 'gets'} {score}."
    own = intervals[first.name, column]
    if rivals := [row for row in others if _overlap(own, intervals[row.name, column])]:
        more = f" and {len(rivals) - 1} more" if rivals[1:] else ""
        text += f" Its interval overlaps that of {rivals[0].name_in_print}{more}."
    return text + (" See the notes on its runs." if first.flags else "")


def _overlap(first: Interval | None, second: Interval | None) -> bool:
    return first is not None and second is not None and first[0] <= second[1] and second[0] <= first[1]


def _tally(standings: dict[Place, str]) -> Iterator[str]:
    counts = Counter(standings.values())
    if counts:
        yield f"Scores: {', '.join(f'{counts[name]} {name}' for name in STANDINGS if counts[name])}."


def _flags(audits: Sequence[Audit], entries: Sequence[Entry], titles: Mapping[str, str]) -> Iterator[str]:
    names = {entry.name: entry.name_in_print for entry in entries}
    flags = [
        f"The audit flags {names.get(audit.name, audit.name)} on {titles[audit.run.base_task]}. {finding.text}"
        for audit in audits
        for finding in audit.findings.values()
        if finding.is_flagged
    ]
    yield from flags[:MOST_FLAGS]
    if more := flags[MOST_FLAGS:]:
        yield f"The audit has more flags ({len(more)}), and the table marks their scores."


def _about_noise(standings: dict[Place, str], entries: Sequence[Entry]) -> Iterator[str]:
    if standings:
        text = f"A score is {WITHIN_NOISE} if the floor lies in its interval."
        has_seeds = any(len(entry.seeds) > 1 for entry in entries)
        yield text + (" A mean over seeds goes by the mean of their intervals." if has_seeds else "")
