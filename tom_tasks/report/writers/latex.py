"""Writes tables and paragraphs as LaTeX, with all tables at one readable size."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from tom_tasks.report.writers.document import Paragraph
from tom_tasks.report.writers.latex_layout import COLUMN_GAP, PAGE_COLUMN_WIDTH, Lines, Part, parts_of
from tom_tasks.report.writers.latex_text import MINUS, escape, wrap
from tom_tasks.report.writers.markdown import one_line
from tom_tasks.report.writers.shares import with_shares_joined
from tom_tasks.report.writers.table import SUMMARY, Cell, Table

PAGE_WIDTH = 450  # This is in points, and suits the two-column styles of `article`, ACL and ICML.
MIN_PAGE_WIDTH = 200
WIDEST_GAP = 14  # between columns, in points, where there is room
FLOATS_AT_ONCE = 16  # LaTeX can keep only so many tables waiting for their place.
GROUP_HEADINGS = {"baseline": "Baselines", "published": "Published"}
OPENING = r"""%% Compiles alone, or through \input in a document that loads booktabs.
%% Made for a text width of %d pt or more; for another, use tom-tasks report --width.
\makeatletter
\ifx\documentclass\@twoclasseserror\expandafter\@firstoftwo\else\expandafter\@secondoftwo\fi
  {\def\tomtasksend{}}
  {\documentclass[twocolumn]{article}\usepackage{booktabs}%%
   \def\tomtasksend{\end{document}}\begin{document}}
\makeatother
"""


def as_latex(document: Sequence[Table | Paragraph], width: int = PAGE_WIDTH) -> str:
    """Returns a file with a float for each table, or for each part of one that does not fit `width` points."""
    blocks = [OPENING % width]
    label_uses: Counter[str] = Counter()
    for block in document:
        if isinstance(block, Paragraph):
            blocks.append(f"{_prose(block.text)}\n")
            continue
        parts = parts_of(with_shares_joined(block).in_print(), width)
        for number, part in enumerate(parts, 1):
            if label_uses and label_uses.total() % FLOATS_AT_ONCE == 0:
                blocks.append("\\clearpage\n")
            label = _label(block)
            label_uses[label] += 1
            if label_uses[label] > 1:
                label += f"-{label_uses[label]}"
            blocks.append(_float(part, _caption(block, number, len(parts)), label, width))
    return "\n".join([*blocks, "\\tomtasksend\n"])


def _label(table: Table) -> str:
    name = SUMMARY if table.task == SUMMARY else f"{table.task}: {table.title}"
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")


def _caption(table: Table, number: int, parts: int) -> str:
    title = table.title.capitalize() if table.task == SUMMARY else f"{table.task}: {table.title}"
    if parts > 1:
        title += f" (part {number} of {parts})"
    return " ".join([f"{title}.", *table.notes[:1]])


def _float(part: Part, caption: str, label: str, page_width: int) -> str:
    environment = "table*" if part.needs_both_page_columns else "table"
    spare = (page_width if part.needs_both_page_columns else PAGE_COLUMN_WIDTH) - part.width
    gap = min(WIDEST_GAP, COLUMN_GAP + int(max(spare, 0)) // len(part.grid[0]))
    lines = [
        rf"\begin{{{environment}}}[tp]\centering",
        rf"\caption{{{_prose(caption)}}}",
        rf"\label{{tab:tom-{label}}}",
        rf"\smallskip\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{gap // 2}pt}}",
        *_tabular(part),
    ]
    if part.notes:
        lines[-1] += r"\par\smallskip\raggedright"
        lines += [rf"{_prose(note)}\par" for note in part.notes]
    lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines) + "\n"


def _tabular(part: Part) -> list[str]:
    header, *rows = [
        [_set(entry, lines) for entry, lines in zip(entries, cells, strict=True)]
        for entries, cells in zip(part.table.grid(), part.grid, strict=True)
    ]
    # Headings with fewer lines are padded at the top, so that all stand on the rule below them.
    depth = max(len(heading) for heading in header)
    header = [[""] * (depth - len(heading)) + heading for heading in header]

    alignments = "l" + "c" * (len(header) - 1)
    lines = [rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}", r"\toprule", *_row_lines(header), r"\midrule"]
    for index, cells in enumerate(rows):
        lines += _group_heading(part.table, index)
        lines += _row_lines(cells)
        if part.table.task == SUMMARY and max(map(len, cells)) > 1:
            lines[-1] += "[2pt]"  # so that a row's second line is not taken for the next row
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _set(entry: object, lines: Lines) -> Lines:
    """Escapes the lines of one entry of a table's grid, and makes a best score bold."""
    if isinstance(entry, Cell):
        lines = [line.replace("-", MINUS) for line in lines]
    first, *rest = map(escape, lines)
    if isinstance(entry, Cell) and entry.is_best:
        value, space, spread = first.partition(" ")
        first = rf"\textbf{{{value}}}{space}{spread}"
    return [first, *rest]


def _group_heading(table: Table, index: int) -> list[str]:
    """Returns the lines that go above a row if it is the first baseline or the first published row."""
    if table.is_breakdown or table.rows[index].kind == "model":
        return []
    kind = table.rows[index].kind
    heading = rf"\textit{{{GROUP_HEADINGS[kind]}}} \\"
    if index == 0:
        return [heading]
    if table.rows[index - 1].kind != kind:
        return [r"\midrule", heading]
    return []


def _row_lines(cells: list[Lines]) -> list[str]:
    """A row whose cells have several lines becomes as many rows of the tabular."""
    return [" & ".join(line) + r" \\" for line in zip_longest(*cells, fillvalue="")]


def _prose(text: str) -> str:
    """Escapes the text, and lets LaTeX break any word that might not fit a line."""
    words = []
    for word in one_line(text).split():
        pieces = wrap(word, MIN_PAGE_WIDTH, MIN_PAGE_WIDTH)
        words.append(r"\allowbreak{}".join(escape(piece) for piece in pieces))
    return " ".join(words)
