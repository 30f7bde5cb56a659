"""The HTML report's plots of a table, with their captions."""

import math
from collections.abc import Sequence

from tom_tasks.report.tables.summary import FLOOR, SHORTCUT
from tom_tasks.report.writers.document import Dot, HeatMap, Plot
from tom_tasks.report.writers.table import OTHER_RULE, Cell, Row, Table

HUMANS = "Humans"
LEVELS = {
    FLOOR: "The floor is the best trivial baseline's score.",
    SHORTCUT: "The shortcut is the best rule without a model, trivial or not.",
    HUMANS: "The humans' scores are published ones.",
}


def scores(table: Table) -> Plot:
    panels = []
    for column, heading in table.columns.items():
        own = [
            Dot(row.name, row.cells[column], _levels(table, column, row.cells[column]))
            for row in scored_rows(table, column)
        ]
        panels.append((heading, sorted(own, key=lambda dot: -(dot.cell.value or 0))))
    dots = [dot for _, own in panels for dot in own]
    meanings = [text for name, text in LEVELS.items() if any(name in dot.levels for dot in dots)]
    caption = " ".join(
        ["Scores in percent, highest first.", *how_to_read([dot.cell for dot in dots]), *meanings]
    )
    lowest = min([0, *_ends(dots)])  # tom_score may be negative
    return Plot(caption, [panel for panel in panels if panel[1]], math.floor(5 * lowest) / 5, 1)


def audit(table: Table) -> Plot:
    panels = [
        (heading, [Dot(row.name, row.cells[column], {"No change": 0}) for row in scored_rows(table, column)])
        for column, heading in table.columns.items()
        if column.endswith(("_change", "_later"))
    ]
    dots = [dot for _, own in panels for dot in own]
    reach = math.ceil(10 * max([0.1, *map(abs, _ends(dots))])) / 10
    caption = " ".join(
        ["How accuracy changes under each check, in points.", *how_to_read([dot.cell for dot in dots])]
    )
    return Plot(caption, [panel for panel in panels if panel[1]], -reach, reach)


def heat_map(table: Table) -> HeatMap:
    return HeatMap(
        "Scores in percent, with 95% intervals. The stronger the colour, the higher the score.", table
    )


def scored_rows(table: Table, column: str) -> list[Row]:
    """The models that have a score in this column."""
    models = [row for row in table.rows if row.kind == "model" and column in row.cells]
    return [row for row in models if row.cells[column].value is not None]


def _levels(table: Table, column: str, cell: Cell) -> dict[str, float]:
    levels = {FLOOR: cell.floor, SHORTCUT: cell.shortcut}
    for row in table.rows:
        published = row.cells.get(column) if (row.kind, row.name) == ("published", "Human") else None
        if published and OTHER_RULE not in published.mark:
            levels[HUMANS] = published.value
    return {name: value for name, value in levels.items() if value is not None}


def _ends(dots: Sequence[Dot]) -> list[float]:
    return [end for dot in dots for end in (dot.cell.value or 0, *(dot.cell.interval or ()))]


def how_to_read(cells: Sequence[Cell]) -> list[str]:
    sentences = ["Bars are 95% intervals."]
    if any(cell.seed_sd is not None for cell in cells):
        sentences.append("A mean over seeds has no bar.")
    if any(cell.is_damaged for cell in cells):
        sentences.append("A hollow point has damaged replies or cut prompts.")
    return sentences
