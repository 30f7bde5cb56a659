"""Draws scores over a model's checkpoints, or over several models."""

import base64
import io
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tom_tasks.report.plain_names import metric_name
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.tables.figures import FLOOR, LEVELS, how_to_read
from tom_tasks.report.writers.document import Picture
from tom_tasks.report.writers.table import Cell
from tom_tasks.runs.names import natural_order
from tom_tasks.runs.run import Run

STEP = re.compile(r"(?<![a-z])(?:step|checkpoint|ckpt|iter)[-_]?(\d+)", re.I)
MOST_PANELS_ACROSS = 3
# matplotlib's type for these keys differs from one release to the next.
STYLE: Any = {
    "text.parse_math": False,  # A `$` in a model's name is not mathematics.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Point(NamedTuple):
    name: str  # of its row
    run: Run
    cell: Cell
    flags: Sequence[str]

    @property
    def series(self) -> str:
        """Its name without the checkpoint."""
        if self.run.setup.revision:
            return self.name.replace(f"@{self.run.setup.revision}", "")
        # An earlier step in the path is part of the model's name, as in from-step900/checkpoint-50.
        steps = list(STEP.finditer(self.run.setup.model))
        return self.name.replace(steps[-1][0], "*") if steps else self.name

    @property
    def step(self) -> int | None:
        if self.run.setup.revision.isdecimal():
            return int(self.run.setup.revision)
        found = STEP.findall(self.run.setup.revision or self.run.setup.model)
        return int(found[-1]) if found else None

    @property
    def checkpoint(self) -> str:
        return self.run.setup.revision or self.run.setup.model


Panels = Mapping[str, Sequence[Point]]  # by title


def panels_of(entries: Sequence[Entry]) -> Panels:
    panels: dict[str, list[Point]] = {}
    for entry in entries:
        for metric, cell in entry.cells.items():
            if cell.value is not None:
                point = Point(entry.name, entry.seeds[0], cell, entry.flags)
                title = f"{entry.task_in_print}: {metric_name(metric, point.run.benchmark)}"
                panels.setdefault(title, []).append(point)
    return panels


def has_checkpoints(points: Sequence[Point]) -> bool:
    return len({point.series for point in points}) < len(points)


@matplotlib.rc_context(STYLE)
def curves(panels: Panels) -> Figure:
    across = min(len(panels), MOST_PANELS_ACROSS)
    down = -(-len(panels) // across)
    figure = Figure(figsize=(max(6.5, 4.4 * across), 3.2 * down), layout="constrained")
    colours = _colours(panels)
    for place, (title, points) in enumerate(panels.items(), 1):
        _draw_panel(figure.add_subplot(down, across, place), title, points, colours)
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles.keys(), loc="outside upper left", ncols=across, frameon=False)
    figure.supxlabel(_caption(panels), fontsize=8, wrap=True)
    return figure


@matplotlib.rc_context(STYLE)
def curve_file(panels: Panels, file_format: str) -> bytes:
    content = io.BytesIO()
    curves(panels).savefig(content, format=file_format, dpi=150)
    return content.getvalue()


@matplotlib.rc_context(STYLE)
def curve_picture(panels: Panels) -> Picture:
    """For the page, where each panel is an image that is narrow enough for a phone."""
    colours = _colours(panels)
    urls = {}
    for title, points in panels.items():
        figure = Figure(figsize=(3.8, 2.4))
        axes = figure.subplots()
        _draw_panel(axes, title, points, colours)
        axes.legend(loc="lower left", bbox_to_anchor=(-0.15, 1.12), frameon=False)
        urls[title] = _data_url(figure)
    return Picture(f"Scores over checkpoints. {_caption(panels)} {LEVELS[FLOOR]}", urls)


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser sets the text, in its own fonts.
        figure.savefig(svg, format="svg", bbox_inches="tight", transparent=True, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _colours(panels: Panels) -> dict[str, str]:
    series = sorted({point.series for points in panels.values() for point in points}, key=natural_order)
    return {name: f"C{place}" for place, name in enumerate(series)}


def _draw_panel(axes: Axes, title: str, points: Sequence[Point], colours: Mapping[str, str]) -> None:
    if has_checkpoints(points):
        _draw_checkpoints(axes, points, colours)
    else:
        _draw_models(axes, points, colours)
    for floor in sorted({point.cell.floor for point in points if point.cell.floor is not None}):
        axes.axhline(100 * floor, color="0.45", linestyle="dashed", linewidth=1, label=FLOOR)
    axes.set(title=_plain_text(title), ylabel="%")


def _draw_checkpoints(axes: Axes, points: Sequence[Point], colours: Mapping[str, str]) -> None:
    by_series: dict[str, list[Point]] = {}
    for point in points:
        by_series.setdefault(point.series, []).append(point)
    # A model that was run once, and at no step, is a level to compare with.
    levels = [own[0] for own in by_series.values() if len(own) == 1 and own[0].step is None]
    for point in levels:
        del by_series[point.series]
        (height,) = _percentages([point.cell])
        axes.axhline(height, color=colours[point.series], linestyle="dotted", label=_plain_text(point.name))

    on_curves = sorted(
        (point for own in by_series.values() for point in own), key=lambda point: point.run.date
    )
    if all(point.step is not None for point in on_curves):
        places = {point.checkpoint: point.step or 0 for point in on_curves}
        axes.set_xlabel("step")
        axes.xaxis.set_major_locator(MaxNLocator(nbins=6, steps=[1, 2, 5, 10], integer=True))
    else:
        places = {name: at for at, name in enumerate(dict.fromkeys(point.checkpoint for point in on_curves))}
        axes.set_xlabel("revision, in the order run")
        _name_ticks(axes, list(places))
    for name, own in by_series.items():
        own.sort(key=lambda point: places[point.checkpoint])
        _draw(axes, [places[point.checkpoint] for point in own], own, colours[name], _plain_text(name))


def _draw_models(axes: Axes, points: Sequence[Point], colours: Mapping[str, str]) -> None:
    """No line joins them, since their order means nothing."""
    ordered = sorted(points, key=lambda point: natural_order(point.name))
    for place, point in enumerate(ordered):
        _draw(axes, [place], [point], colours[point.series], _plain_text(point.name))
    axes.set(xticks=[], xlim=(-0.6, len(ordered) - 0.4), xlabel="models, as in the legend")


def _draw(axes: Axes, places: list[int], points: Sequence[Point], colour: str, label: str) -> None:
    cells = [point.cell for point in points]
    axes.errorbar(places, _percentages(cells), _error_bars(cells), fmt="o-", ms=5, color=colour, label=label)
    for place, height, cell in zip(places, _percentages(cells), cells, strict=True):
        if cell.is_damaged:
            axes.plot(place, height, "o", ms=5, color=colour, markerfacecolor="white", zorder=3)


def _name_ticks(axes: Axes, names: list[str]) -> None:
    axes.set_xticks(range(len(names)), [_plain_text(name) for name in names], rotation=25, ha="right")


def _percentages(cells: Sequence[Cell]) -> np.ndarray:
    return 100 * np.array([cell.value for cell in cells], dtype=float)


def _error_bars(cells: Sequence[Cell]) -> np.ndarray:
    """Returns two rows: how far each interval reaches below its score, and how far above."""
    ends = np.array([cell.interval or (np.nan, np.nan) for cell in cells]).T
    return np.abs(100 * ends - _percentages(cells))


def _plain_text(text: str) -> str:
    """Starts with a space, since matplotlib hides a label that starts with `_`. XML allows no control characters."""
    return " " + "".join(character for character in text if character.isprintable())[:90]


def _caption(panels: Panels) -> str:
    """The picture may travel without its table."""
    points = [point for own in panels.values() for point in own]
    sentences = how_to_read([point.cell for point in points])
    if any(point.flags for point in points):
        sentences.append("The report has notes on these runs.")
    return " ".join(sentences)
