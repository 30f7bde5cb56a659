"""A document is a list of blocks. They hold plain text, and each writer escapes it for its own format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tom_tasks.report.writers.table import Cell, Table


@dataclass(frozen=True)
class Heading:
    text: str
    is_minor: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Grid:
    """A table of plain text, whose first line is its header."""

    lines: Sequence[Sequence[str]]


@dataclass(frozen=True)
class RemarkedCell(Cell):
    """HTML prints the remarks under the score."""

    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    caption: str
    panels: Mapping[str, str]  # the URL of each, by its title


@dataclass(frozen=True)
class Dot:
    """One line of a plot."""

    name: str
    cell: Cell
    levels: Mapping[str, float]  # what it is held against, by name


@dataclass(frozen=True)
class Plot:
    """Scores with their intervals. The page lays it out, so that it follows the screen's width and colours."""

    caption: str
    panels: Sequence[tuple[str, Sequence[Dot]]]  # each with its title
    low: float  # These two are the ends of the axis.
    high: float


@dataclass(frozen=True)
class HeatMap:
    """A table whose cells are shaded by their scores."""

    caption: str
    table: Table


@dataclass(frozen=True)
class Fold:
    """Blocks that the reader can show or hide."""

    title: str
    blocks: Sequence["PageBlock"]
    is_open: bool = False


@dataclass(frozen=True)
class Browser:
    """A searchable list of questions with their replies. `replies/browser.py` makes its data."""

    data: Mapping[str, object]


TextBlock = Heading | Paragraph | Bullets | Code | Grid | Table
PageBlock = TextBlock | Picture | Plot | HeatMap | Fold | Browser  # Only HTML can show these.
