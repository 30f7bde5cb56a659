"""A document is a list of blocks. They hold plain text, and each writer escapes it for its own format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tom_tasks.report.writers.table import Table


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
class Picture:
    description: str
    url: str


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
PageBlock = TextBlock | Picture | Fold | Browser  # Only HTML can show the last three.
