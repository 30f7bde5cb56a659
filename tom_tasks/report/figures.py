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

# matplotlib's type for these keys differs from one release to the next.
STYLE: Any = {
    "text.parse_math": False,  # A `$` in a model's name is not mathematics.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
LEGEND_CHARACTERS = 150  # About so many fit across a plot.
STEP = re.compile(r"(?:step|checkpoint|ckpt|iter)[-_]?(\d+)", re.I)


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
            _percentages(cells),
            _error_bars(cells),
            fmt="x" if is_damaged else "o",
            ms=4,
            label=_label(f"{row.name} (see its notes)" if is_damaged else row.name),
        )

    starts, ends = centres - 0.42, centres + 0.42
    axes.hlines(_best_baseline(table), starts, ends, "0.45", "dashed", label="Best baseline")
    for row in table.rows:
        if row.kind == "published" and row.name == "Human":
            axes.hlines(_percentages(_cells(table, row)), starts, ends, "black", label="Humans (published)")

    axes.set_xticks(
        centres, [heading.replace(" ", "\n", 1) for heading in table.columns.values()], fontsize=8
    )
    axes.set(ylim=(-3, 103), ylabel="%")
    entry_characters = max(len(row.name) for row in models) + 8  # The marker takes room too.
    legend_columns = max(1, min(3, LEGEND_CHARACTERS // entry_characters))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=legend_columns, frameon=False)
    return _data_url(figure)


@matplotlib.rc_context(STYLE)
def heat_map(table: Table) -> str:
    """Plots a breakdown, with a column for each model."""
    values = np.array([_percentages(_cells(table, row)) for row in table.rows]).T
    figure = Figure(figsize=(2 + 0.9 * len(table.rows), 0.8 + 0.26 * len(table.columns)))
    axes = figure.subplots()
    image = axes.imshow(values, vmin=0, vmax=100, aspect="auto", cmap="viridis")
    figure.colorbar(image, label="%")
    for (line, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            colour = "white" if value < 60 else "black"  # Low scores have a dark background.
            axes.text(column, line, f"{value:.0f}", ha="center", va="center", color=colour)
    axes.set_yticks(range(len(table.columns)), [_label(name) for name in table.columns])
    axes.set_xticks(range(len(table.rows)), [_label(row.name) for row in table.rows], rotation=25, ha="right")
    return _data_url(figure)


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
            _percentages(cells),
            lines + offset,
            xerr=_error_bars(cells),
            fmt="o",
            ms=4,
            label=_label(row.name),
        )
    axes.set_yticks(lines, list(changes.columns.values()))
    axes.set(ylim=(len(lines) - 0.5, -0.5), xlabel="points of accuracy")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return _data_url(figure)


@matplotlib.rc_context(STYLE)
def checkpoints(table: Table, runs: Sequence[Run]) -> str | None:
    """Plots the headline score over training. Returns None unless a model was run at several checkpoints."""
    series = _checkpoints_by_model(runs)
    if not series:
        return None
    headline = runs[0].scorer.headline
    if headline not in table.columns:
        headline = next(iter(table.columns))
    rows = {row.name: row for row in table.rows if row.kind == "model"}
    has_steps = all(_step(run) is not None for model_runs in series.values() for run in model_runs)

    figure = Figure(figsize=(7, 2.8))
    axes = figure.subplots()
    for name, model_runs in series.items():
        if has_steps:
            model_runs.sort(key=lambda run: (_step(run), run.date))
            places = np.array([_step(run) for run in model_runs])
        else:
            model_runs.sort(key=lambda run: run.date)
            places = np.array([_label(run.revision or run.model) for run in model_runs])
        cells = [rows[run.label].cells.get(headline) for run in model_runs]
        axes.errorbar(places, _percentages(cells), _error_bars(cells), fmt="o-", label=_label(name))
    axes.set(xlabel="step" if has_steps else "revision, in the order run", ylabel=f"{headline} (%)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return _data_url(figure)


def _checkpoints_by_model(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Groups the runs whose labels differ only in their revision or step, and leaves out lone ones."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        name = run.label.replace(f"@{run.revision}", "") if run.revision else STEP.sub("*", run.label)
        groups.setdefault(name, []).append(run)
    return {name: group for name, group in groups.items() if len(group) > 1}


def _step(run: Run) -> int | None:
    if run.revision.isdecimal():
        return int(run.revision)
    found = STEP.search(run.revision or run.model)
    return int(found[1]) if found else None


def _cells(table: Table, row: Row) -> list[Cell | None]:
    return [row.cells.get(name) for name in table.columns]


def _percentages(cells: Sequence[Cell | None]) -> np.ndarray:
    """A missing score becomes NaN, which matplotlib does not draw."""
    return np.array([np.nan if cell is None or cell.value is None else 100.0 * cell.value for cell in cells])


def _error_bars(cells: Sequence[Cell | None]) -> np.ndarray:
    """Returns two rows: how far each interval reaches below its score, and how far above."""
    ends = np.array([cell.interval if cell and cell.interval else (np.nan, np.nan) for cell in cells]).T
    return np.abs(100 * ends - _percentages(cells))


def _best_baseline(table: Table) -> np.ndarray:
    best = np.full(len(table.columns), np.nan)
    for row in table.rows:
        if row.kind == "baseline":
            best = np.fmax(best, _percentages(_cells(table, row)))  # fmax passes over NaN.
    return best


def _label(text: str) -> str:
    """Starts with a space, since matplotlib hides a label that starts with `_`. XML allows no control characters."""
    return " " + "".join(character for character in text if character.isprintable())[:90]


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser sets the text, in its own fonts.
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
