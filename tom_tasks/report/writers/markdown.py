"""Writes a document as Markdown. Whatever a name holds, it stays text."""

import re
from collections.abc import Callable, Sequence
from textwrap import indent

from tom_tasks.report.writers.document import Bullets, Code, Grid, Heading, Paragraph, TextBlock
from tom_tasks.report.writers.shares import with_shares_joined
from tom_tasks.report.writers.table import Row, Table

# An underscore inside a word, and a bracket that starts no link, are plain text already.
MARKUP = re.compile(
    r"""
    [\\*`<>&~$]
    | (?<![^\W_])_  # an underscore that follows no letter or digit
    | _(?![^\W_])   # an underscore that no letter or digit follows
    | \](?=[(\[:])  # the bracket between a link's text and its target
    """,
    re.VERBOSE,
)


def as_markdown(document: Sequence[TextBlock]) -> str:
    return "\n\n".join(map(_written, document)) + "\n"


def _written(block: TextBlock) -> str:
    match block:
        case Heading(text, is_minor):
            return f"{'####' if is_minor else '###'} {markdown_text(text)}"
        case Paragraph(text):
            return markdown_text(text)
        case Bullets(items):
            return "\n".join(f"- {markdown_text(item)}" for item in items)
        case Code(text):
            return indent(text, "    ")
        case Grid(lines):
            return markdown_grid(lines)
        case Table():
            return "\n\n".join(map(_written, _blocks_of(with_shares_joined(block).in_print())))


def _blocks_of(table: Table) -> list[TextBlock]:
    keys = table.flag_keys() if table.has_long_flags else {}

    def text_of(entry: object) -> str:
        if isinstance(entry, Row):
            return entry.keyed(keys) if table.has_long_flags else entry.title
        return str(entry)

    grid = Grid([[text_of(entry) for entry in line] for line in table.grid()])
    notes = [Paragraph(note) for note in [*table.footnotes(keys), *table.notes]]
    return [Heading(f"{table.task}: {table.title}"), grid, *notes]


def one_line(text: str) -> str:
    """Replaces line breaks and other control characters with spaces."""
    return "".join(character if character.isprintable() else " " for character in text)


def markdown_text(text: str) -> str:
    """Escapes whatever Markdown would take for markup."""
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def markdown_grid(grid: Sequence[Sequence[object]], escape: Callable[[str], str] = markdown_text) -> str:
    """Returns a table whose header is the first line of `grid`."""
    from pytablewriter import MarkdownTableWriter, String

    def cell_text(cell: object) -> str:
        text = escape(str(cell))
        # The writer escapes `|` itself, but it would drop the quotes around a cell.
        if text.startswith(("'", '"')):
            return f"\\{text}"
        return text or " "

    header, *rows = [[cell_text(cell) for cell in line] for line in grid]
    writer = MarkdownTableWriter(
        headers=header, value_matrix=rows, type_hints=[String] * len(header), margin=1
    )
    return writer.dumps().rstrip("\n")
