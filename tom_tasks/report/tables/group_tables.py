"""A table for each group: its score, and then those of its members."""

from collections.abc import Sequence

from tom_tasks.metrics.baselines import RANDOM
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.report.groups import GroupRun, flags_of_group, note_on
from tom_tasks.report.tables.task_tables import model_row, notes_on, with_best
from tom_tasks.report.writers.table import Cell, Row, Table
from tom_tasks.runs.names import natural_order


def group_tables(groups: Sequence[GroupRun]) -> list[Table]:
    """Groups of one name stand apart if their members differ."""
    alike: dict[str, list[GroupRun]] = {}
    for group in sorted(groups, key=lambda group: (group.name, natural_order(group.members[0].label))):
        alike.setdefault(note_on(group), []).append(group)
    return [_table(own, note) for note, own in alike.items()]


def _table(groups: list[GroupRun], note: str) -> Table:
    columns = {TOM_SCORE: TOM_SCORE} | {f"{run.task}/{TOM_SCORE}": run.task for run in groups[0].members}
    rows = with_best([_row(group) for group in groups], [])
    rows.append(Row(RANDOM, "baseline", dict.fromkeys(columns, Cell(0.0))))
    return Table(groups[0].name, "scores", columns, rows, [*notes_on([], rows, columns), note])


def _row(group: GroupRun) -> Row:
    cells = {TOM_SCORE: group.cell()}
    for run in group.members:
        own = model_row(run, [], run.scores(names=[TOM_SCORE]), {TOM_SCORE: 0.0})
        cells[f"{run.task}/{TOM_SCORE}"] = own.cells[TOM_SCORE]
    return Row(group.members[0].label, "model", cells, flags_of_group([group]), group.signatures)
