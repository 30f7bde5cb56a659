"""The HTML report's plots, as SVG data URLs."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tom_tasks.report.writers.table import Cell, Row, Table

# matplotlib's type for these keys differs from one release to the next.
STYLE: Any = {
    "text.parse_math": False,  # A `$` in a model's name is not mathematics.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
LEGEND_CHARACTERS = 150  # About so many fit across a plot.


@matplotlib.rc_context(STYLE)
def scores(table: Table) -> str:
    """Plots each model's scores with their intervals, against the best baseline and the published humans."""
    figure = Figure(figsize=(max(6, 1.2 * len(table.columns)), 2.8))
    axes = figure.subplots()
    centres = np.arange(len(table.columns))

    models = [row for row in table.rows if row.kind == "model"]
    for index, row in enumerate(models):
        is_damaged = any(cell.is_damaged for cell in row.cells.values())
        # The models stand side by side around each metric's centre.
        offset = 0.7 * ((index + 0.5) / len(models) - 0.5)
        cells = _cells(table, row)
        axes.errorbar(
            centres + offset,
            percentages(cells),
            error_bars(cells),
            fmt="x" if is_damaged else "o",
            ms=4,
            label=plain_text(f"{row.name} (see its notes)" if is_damaged else row.name),
        )

    starts, ends = centres - 0.42, centres + 0.42
    axes.hlines(_best_baseline(table), starts, ends, "0.45", "dashed", label="Best baseline")
    for row in table.rows:
        if row.kind == "published" and row.name == "Human":
            axes.hlines(percentages(_cells(table, row)), starts, ends, "black", label="Humans (published)")

    axes.set_xticks(
        centres, [heading.replace(" ", "\n", 1) for heading in table.columns.values()], fontsize=8
    )
    lowest = min(-3, axes.dataLim.ymin - 3)  # tom_score may be negative
    axes.set(ylim=(lowest, 103), ylabel="%")
    entry_characters = max(len(row.name) for row in models) + 8  # The marker takes room too.
    legend_columns = max(1, min(3, LEGEND_CHARACTERS // entry_characters))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=legend_columns, frameon=False)
    return data_url(figure)


@matplotlib.rc_context(STYLE)
def heat_map(table: Table) -> str:
    """Plots a breakdown, with a column for each model."""
    values = np.array([percentages(_cells(table, row)) for row in table.rows]).T
    figure = Figure(figsize=(2 + 0.9 * len(table.rows), 0.8 + 0.26 * len(table.columns)))
    axes = figure.subplots()
    image = axes.imshow(values, vmin=0, vmax=100, aspect="auto", cmap="viridis")
    figure.colorbar(image, label="%")
    for (line, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            colour = "white" if value < 60 else "black"  # Low scores have a dark background.
            axes.text(column, line, f"{value:.0f}", ha="center", va="center", color=colour)
    axes.set_yticks(range(len(table.columns)), [plain_text(name) for name in table.columns])
    axes.set_xticks(
        range(len(table.rows)), [plain_text(row.name) for row in table.rows], rotation=25, ha="right"
    )
    return data_url(figure)


@matplotlib.rc_context(STYLE)
def audit(table: Table) -> str:
    """Plots each of an audit's changes with its interval, against a line at no change."""
    changes = table.part(table.rows, [name for name in table.columns if name.endswith(("_change", "_later"))])
    lines = np.arange(len(changes.columns))
    figure = Figure(figsize=(5, 0.5 + len(lines) * (0.25 + 0.1 * len(table.rows))))
    axes = figure.subplots()
    axes.axvline(0, color="0.45", linestyle="dashed")
    for index, row in enumerate(table.rows):
        offset = 0.7 * ((index + 0.5) / len(table.rows) - 0.5)
        cells = _cells(changes, row)
        axes.errorbar(
            percentages(cells),
            lines + offset,
            xerr=error_bars(cells),
            fmt="o",
            ms=4,
            label=plain_text(row.name),
        )
    axes.set_yticks(lines, list(changes.columns.values()))
    axes.set(ylim=(len(lines) - 0.5, -0.5), xlabel="points of accuracy")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return data_url(figure)


def _cells(table: Table, row: Row) -> list[Cell | None]:
    return [row.cells.get(name) for name in table.columns]


def percentages(cells: Sequence[Cell | None]) -> np.ndarray:
    """A missing score becomes NaN, which matplotlib does not draw."""
    return np.array([np.nan if cell is None or cell.value is None else 100.0 * cell.value for cell in cells])


def error_bars(cells: Sequence[Cell | None]) -> np.ndarray:
    """Returns two rows: how far each interval reaches below its score, and how far above."""
    ends = np.array([cell.interval if cell and cell.interval else (np.nan, np.nan) for cell in cells]).T
    return np.abs(100 * ends - percentages(cells))


def _best_baseline(table: Table) -> np.ndarray:
    best = np.full(len(table.columns), np.nan)
    for row in table.rows:
        if row.kind == "baseline":
            best = np.fmax(best, percentages(_cells(table, row)))  # fmax passes over NaN.
    return best


def plain_text(text: str) -> str:
    """Starts with a space, since matplotlib hides a label that starts with `_`. XML allows no control characters."""
    return " " + "".join(character for character in text if character.isprintable())[:90]


@matplotlib.rc_context(STYLE)
def data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser sets the text, in its own fonts.
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
