"""Text as a Markdown table. Whatever a cell holds, it stays text."""

import re
from collections.abc import Callable, Sequence


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def markdown_text(text: str) -> str:
    # An underscore inside a word, and a bracket that no link follows, are plain text already.
    return re.sub(r"[\\*`<>&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", one_line(text))


def markdown_grid(grid: Sequence[Sequence[object]], escape: Callable[[str], str] = markdown_text) -> str:
    from pytablewriter import MarkdownTableWriter, String

    # It escapes `|` itself, and would drop the quotes around a cell.
    headers, *rows = ([re.sub("^['\"]", r"\\\g<0>", escape(str(c))) or " " for c in line] for line in grid)
    writer = MarkdownTableWriter(
        headers=headers, value_matrix=rows, type_hints=[String] * len(headers), margin=1
    )
    return writer.dumps().rstrip("\n")
