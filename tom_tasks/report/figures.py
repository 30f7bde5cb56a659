"""The HTML report's plots, as SVG data URLs."""

import base64
import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tom_tasks.report.runs import Run
from tom_tasks.report.tables import Cell, Row, Table

# A `$` in a model's name is not mathematics.
STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
LEGEND_CHARACTERS = 150
STEP = re.compile(r"(?:step|checkpoint|ckpt|iter)[-_]?(\d+)", re.I)


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text, in its own fonts
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _label(text: str) -> str:
    """Matplotlib hides a label that starts with `_`, and XML cannot hold control characters."""
    return " " + "".join(character for character in text if character.isprintable())[:90]


def _percent(cells: Sequence[Cell | None]) -> np.ndarray:
    return np.array([np.nan if cell is None or cell.value is None else 100.0 * cell.value for cell in cells])


def _error_bars(cells: Sequence[Cell | None]) -> np.ndarray:
    ends = np.array([cell.interval if cell and cell.interval else (np.nan, np.nan) for cell in cells]).T
    return np.abs(100 * ends - _percent(cells))


@matplotlib.rc_context(STYLE)
def scores(table: Table) -> str:
    figure = Figure(figsize=(max(6, 1.2 * len(table.columns)), 2.8))
    axes, at = figure.subplots(), np.arange(len(table.columns))

    def cells(row: Row) -> list[Cell | None]:
        return [row.cells.get(name) for name in table.columns]

    models = [row for row in table.rows if row.kind == "model"]
    for number, row in enumerate(models):
        is_sound = not any(cell.is_damaged for cell in row.cells.values())
        shifted = at + 0.7 * ((number + 0.5) / len(models) - 0.5)
        axes.errorbar(
            shifted,
            _percent(cells(row)),
            _error_bars(cells(row)),
            fmt="o" if is_sound else "x",
            ms=4,
            label=_label(row.name + " (see its notes)" * (not is_sound)),
        )
    guesses = np.fmax.reduce(
        [_percent(cells(row)) for row in table.rows if row.kind == "baseline"] or [at * np.nan]
    )
    axes.hlines(guesses, at - 0.42, at + 0.42, "0.45", "dashed", label="Best baseline")
    for row in table.rows:
        if (row.kind, row.name) == ("published", "Human"):
            axes.hlines(_percent(cells(row)), at - 0.42, at + 0.42, "black", label="Humans (published)")
    axes.set_xticks(at, [heading.replace(" ", "\n", 1) for heading in table.columns.values()], fontsize=8)
    axes.set(ylim=(-3, 103), ylabel="%")
    across = max(1, min(3, LEGEND_CHARACTERS // max(len(row.name) + 8 for row in models)))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=across, frameon=False)
    return _data_url(figure)


@matplotlib.rc_context(STYLE)
def heat_map(table: Table) -> str:
    values = np.array([_percent([row.cells.get(name) for name in table.columns]) for row in table.rows]).T
    figure = Figure(figsize=(2 + 0.9 * len(table.rows), 0.8 + 0.26 * len(table.columns)))
    axes = figure.subplots()
    figure.colorbar(axes.imshow(values, vmin=0, vmax=100, aspect="auto", cmap="viridis"), label="%")
    for (line, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            axes.text(
                column, line, f"{value:.0f}", ha="center", va="center", color="w" if value < 60 else "k"
            )
    axes.set_yticks(range(len(table.columns)), map(_label, table.columns))
    axes.set_xticks(range(len(table.rows)), [_label(row.name) for row in table.rows], rotation=25, ha="right")
    return _data_url(figure)


@matplotlib.rc_context(STYLE)
def checkpoints(table: Table, runs: Sequence[Run]) -> str | None:
    """The headline score over training, for models that were run at several revisions or steps."""
    rows = {row.name: row for row in table.rows if row.kind == "model"}
    series: dict[str, list[Run]] = {}
    for run in runs:
        name = run.label.replace(f"@{run.revision}", "") if run.revision else STEP.sub("*", run.label)
        series.setdefault(name, []).append(run)
    series = {name: alike for name, alike in series.items() if len(alike) > 1}
    if not series:
        return None
    headline = (
        runs[0].scorer.headline if runs[0].scorer.headline in table.columns else next(iter(table.columns))
    )
    numbered = all(_step(run) is not None for alike in series.values() for run in alike)
    figure = Figure(figsize=(7, 2.8))
    axes = figure.subplots()
    for name, alike in series.items():
        alike.sort(key=lambda run: (_step(run), run.date) if numbered else run.date)
        cells = [rows[run.label].cells.get(headline) for run in alike]
        places = [_step(run) if numbered else _label(run.revision or run.model) for run in alike]
        axes.errorbar(np.array(places), _percent(cells), _error_bars(cells), fmt="o-", label=_label(name))
    axes.set(xlabel="step" if numbered else "revision, in the order run", ylabel=f"{headline} (%)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return _data_url(figure)


def _step(run: Run) -> int | None:
    if run.revision.isdecimal():
        return int(run.revision)
    found = STEP.search(run.revision or run.model)
    return int(found[1]) if found else None
