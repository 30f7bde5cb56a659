"""An audit's figures as one table a task, with a column for each model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tom_tasks.metrics.options import NO_STORY, RENAMED, REORDERED
from tom_tasks.metrics.statistics import Difference
from tom_tasks.report.audit.findings import Audit
from tom_tasks.report.audit.shortcut import Subset
from tom_tasks.report.audit.verdicts import SHORTCUT
from tom_tasks.report.writers.table import AUDIT, Cell, Row, Table

HEADINGS = {
    "shortcut": "Shortcut: its own accuracy",
    "where_right": "Shortcut right: accuracy",
    "where_wrong": "Shortcut wrong: accuracy",
    f"{SHORTCUT}_change": "Shortcut wrong: change within a kind",
    "same_errors": "Both wrong: same answer",
    "same_errors_by_chance": "Both wrong: same answer by chance",
    "same_errors_by_habit": "Both wrong: same answer by habit",
    f"{NO_STORY}_accuracy": "No story: accuracy",
    f"{NO_STORY}_learner": "No story: a story-blind learner",
    f"{NO_STORY}_change": "No story: change",
    f"{NO_STORY}_same": "No story: same answer",
    f"{RENAMED}_change": "Renamed: change",
    f"{RENAMED}_same": "Renamed: same answer",
    f"{REORDERED}_change": "Reordered: change",
    f"{REORDERED}_later": "Right option later: change",
    f"{REORDERED}_same": "Reordered: same answer",
}
CAPTION = (
    "Percentages of questions, with 95% intervals clustered by story. A probe's change is in points, from the plain "
    "run on the same questions. A probed accuracy is not the benchmark's score."
)


def audit_tables(audits: Sequence[Audit]) -> list[tuple[Table, list[Audit]]]:
    """Each task's table, with the audits in it."""
    tables = []
    for task, group in groupby(audits, key=lambda audit: audit.run.task):
        own = list(group)
        rows = [
            Row(audit.name, "model", _cells(audit), audit.flags, audit.run.setup.signature) for audit in own
        ]
        columns = {
            name: heading for name, heading in HEADINGS.items() if any(name in row.cells for row in rows)
        }
        notes = [CAPTION, *on_faulty_labels(own), *(note for audit in own for note in _notes(audit))]
        tables.append((Table(task, AUDIT, columns, rows, notes, is_breakdown=True), own))
    return tables


def on_faulty_labels(audits: Sequence[Audit]) -> list[str]:
    """For those of one task. A limited run may hold fewer of them."""
    counts = " or ".join(map(str, sorted({audit.faulty_labels for audit in audits})))
    return [] if counts == "0" else [f"Questions left out for their faulty labels: {counts}."]


def _cells(audit: Audit) -> dict[str, Cell]:
    split = audit.split
    cells = {
        "shortcut": Cell(split.accuracy),
        "where_right": _accuracy(split.where_right),
        "where_wrong": _accuracy(split.where_wrong),
        f"{SHORTCUT}_change": _change(split.change),
    }
    if errors := split.errors.answers:
        cells["same_errors"] = Cell(split.errors.shortcuts_own / errors)
        cells["same_errors_by_chance"] = Cell(split.errors.by_chance / errors)
        cells["same_errors_by_habit"] = Cell(split.errors.by_habit / errors)
    for probe, effect in audit.effects.items():
        cells |= {f"{probe}_change": _change(effect.change), f"{probe}_same": Cell(effect.same_answer)}
        if effect.later_option:
            cells[f"{probe}_later"] = _change(effect.later_option)
        if effect.above_learner:
            cells[f"{probe}_learner"] = Cell(effect.above_learner.first)
        if probe == NO_STORY:
            # The learner answers only questions with options, and both must stand for the same questions.
            cells[f"{probe}_accuracy"] = Cell((effect.above_learner or effect.change).second)
    return cells


def _accuracy(side: Subset) -> Cell:
    return Cell(side.accuracy.value, side.accuracy.stderr, side.accuracy.interval())


def _change(difference: Difference | None) -> Cell:
    return Cell(difference.gain, difference.stderr, difference.interval) if difference else Cell(None)


def _notes(audit: Audit) -> Iterator[str]:
    for probe, effect in audit.effects.items():
        if effect.left_out:
            asked = effect.questions + effect.left_out
            yield f"{audit.name}: {probe} covers {effect.questions} of the plain run's {asked} questions."
