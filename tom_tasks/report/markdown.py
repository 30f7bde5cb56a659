"""Text as a Markdown table. Whatever a cell holds, it stays text."""

import re
from collections.abc import Callable, Sequence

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
