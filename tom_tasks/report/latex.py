"""Tables as LaTeX at one readable size. What does not fit a page is split, never shrunk."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import Any

from tom_tasks.report.markdown import one_line
from tom_tasks.report.tables import FLAGGED, NO_BETTER, OTHER_RULE, SUMMARY, Cell, Table

# In points. The first two suit the two-column styles of `article`, ACL and ICML.
PAGE_WIDTH, COLUMN_WIDTH, MIN_PAGE_WIDTH = 450, 215, 200
COLUMN_GAP, HEADING_WIDTH, LONGEST_HEADING_WORD = 6, 42, 64
NAME_WIDTHS = (150, 100)  # the narrower one is taken if that saves a part
LINES_A_PAGE = 46  # of 9.5 points, beside a caption
FLOATS_AT_ONCE = 16  # LaTeX can keep only so many waiting
# Of Computer Modern's characters at 8 points, rounded up. Times is narrower.
WIDTHS = {
    2.4: "il.,:;'[]!",
    2.9: "fj -",
    3.4: "rst()I",
    3.8: "cez_†‡",
    4.3: "0123456789ago/*",
    6.2: "w",
    8.8: "mMW%@&",
}
WIDTH_OF = {character: width for width, characters in WIDTHS.items() for character in characters}
CHARACTERS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ these would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    NO_BETTER: r"$\dagger$",  # as superscripts they would be 6 points
    OTHER_RULE: r"$\ddagger$",
}
OPENING = r"""%% Compiles alone, or through \input in a document that loads booktabs.
%% Made for a text width of %d pt or more; for another, use tom-tasks report --width.
\makeatletter
\ifx\documentclass\@twoclasseserror\expandafter\@firstoftwo\else\expandafter\@secondoftwo\fi
  {\def\tomtasksend{}}
  {\documentclass[twocolumn]{article}\usepackage{booktabs}%%
   \def\tomtasksend{\end{document}}\begin{document}}
\makeatother
"""
BOLD = "Bold: the best of the evaluated models"

Lines = list[str]  # one cell's


def as_latex(tables: Sequence[Table], width: int = PAGE_WIDTH) -> str:
    blocks, labels = [OPENING % width], Counter[str]()
    for number, (caption, label, body, is_wide) in enumerate(f for t in tables for f in _floats(t, width)):
        labels[label] += 1
        label += f"-{labels[label]}" * (labels[label] > 1)
        name = "table*" if is_wide else "table"
        blocks += ["\\clearpage\n"] * (number % FLOATS_AT_ONCE == 0 < number)
        blocks.append(
            f"\\begin{{{name}}}[tp]\\centering\n\\caption{{{_prose(caption)}}}\n\\label{{tab:tom-{label}}}\n"
            f"\\smallskip\\fontsize{{8}}{{9.5}}\\selectfont\\setlength{{\\tabcolsep}}{{{COLUMN_GAP // 2}pt}}\n"
            f"{body}\n\\end{{{name}}}\n"
        )
    return "\n".join([*blocks, "\\tomtasksend\n"])


def _floats(table: Table, width: int) -> Iterator[tuple[str, str, str, bool]]:
    """Each part's caption, label and body, and whether it needs the page's whole width."""
    keys, is_summary = table.flag_keys(), table.task == SUMMARY
    layouts = {size: _parts(table, keys, width, size) for size in NAME_WIDTHS}
    name_width, parts = min(layouts.items(), key=lambda layout: len(layout[1]))
    title = table.title.capitalize() if is_summary else f"{table.task}: {table.title}"
    label = re.sub(r"[^A-Za-z0-9]+", "-", SUMMARY if is_summary else title).strip("-")
    for number, part in enumerate(parts, 1):
        grid, notes = _grid(part, keys, name_width), _notes(part, keys)
        is_wide = _grid_width(grid) > COLUMN_WIDTH or _height(grid, notes, COLUMN_WIDTH) > LINES_A_PAGE
        which = f" (part {number} of {len(parts)})" * (len(parts) > 1)
        below = "".join(f"\n{_prose(note)}\\par" for note in notes)
        body = _tabular(part, grid) + f"\\par\\smallskip\\raggedright{below}" * bool(notes)
        yield " ".join([f"{title}{which}.", *table.notes[:1]]), label, body, is_wide


def _parts(table: Table, keys: dict[str, str], width: int, name_width: int) -> list[Table]:
    def split(whole: Table, by_rows: bool, fits: Callable[[Table], bool]) -> list[Table]:
        def piece(some: list[Any]) -> Table:
            return whole.part(some, list(whole.columns)) if by_rows else whole.part(whole.rows, some)

        items: list[Any] = whole.rows if by_rows else list(whole.columns)
        return list(map(piece, _split(items, lambda some: fits(piece(some)))))

    def is_narrow(piece: Table) -> bool:
        return _grid_width(_grid(piece, keys, name_width)) <= width

    def is_short(piece: Table) -> bool:
        return _height(_grid(piece, keys, name_width), _notes(piece, keys), width) <= LINES_A_PAGE

    # A breakdown's models run across the page.
    narrow = split(table, table.is_breakdown, is_narrow)
    return [part for strip in narrow for part in split(strip, not table.is_breakdown, is_short)]


def _split(items: list[Any], fits: Callable[[list[Any]], bool]) -> list[list[Any]]:
    """As few runs as fit, of equal length if they can be."""
    runs: list[list[Any]] = []
    for item in items:
        if runs and fits([*runs[-1], item]):
            runs[-1].append(item)
        else:
            runs.append([item])
    ends = [-(-len(items) * at // len(runs)) for at in range(len(runs) + 1)]
    even = [items[start:end] for start, end in pairwise(ends)]
    return even if all(map(fits, even)) else runs


def _grid(table: Table, keys: dict[str, str], name_width: int) -> list[list[Lines]]:
    """The header and the rows. An interval stands under its value."""
    names = [row.keyed(keys) for row in table.rows]
    cells = [[str(row.cells.get(name, "–")).split(" ", 1) for name in table.columns] for row in table.rows]
    corner, headings, heading_width = "Model", list(table.columns.values()), HEADING_WIDTH
    if table.is_breakdown:
        cells = [list(line) for line in zip(*cells, strict=True)]
        corner, headings, names, heading_width = "", names, headings, LONGEST_HEADING_WORD
    header = [[corner], *(_wrapped(heading, heading_width, LONGEST_HEADING_WORD) for heading in headings)]
    return [
        header,
        *([_wrapped(n, name_width, name_width), *line] for n, line in zip(names, cells, strict=True)),
    ]


def _tabular(table: Table, grid: list[list[Lines]]) -> str:
    header, *rows = ([list(map(_text, cell)) for cell in line] for line in grid)
    depth = max(map(len, header))
    lines = [r"\toprule", *_lines([[""] * (depth - len(cell)) + cell for cell in header]), r"\midrule"]
    for at, row in enumerate(table.rows):
        for place, name in enumerate(table.columns):
            cell = rows[place][at + 1] if table.is_breakdown else rows[at][place + 1]
            cell[0] = rf"\textbf{{{cell[0]}}}" if row.cells.get(name, Cell(None)).is_best else cell[0]
    for at, cells in enumerate(rows):
        kind = "model" if table.is_breakdown else table.rows[at].kind
        if kind != "model" and (not at or kind != table.rows[at - 1].kind):
            heading = {"baseline": "Baselines", "published": "Published"}[kind]
            lines += [r"\midrule"] * bool(at) + [rf"\textit{{{heading}}} \\"]
        lines += _lines(cells)
    columns = "l" + "c" * (len(header) - 1)
    return "\n".join([rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", *lines, r"\bottomrule", r"\end{tabular}"])


def _lines(cells: list[Lines]) -> list[str]:
    return [" & ".join(line) + r" \\" for line in zip_longest(*cells, fillvalue="")]


def _notes(table: Table, keys: dict[str, str]) -> list[str]:
    cells: list[Cell] = [row.cells[name] for row in table.rows for name in table.columns if name in row.cells]
    unused = [
        mark for mark in (NO_BETTER, OTHER_RULE, FLAGGED) if not any(mark in cell.mark for cell in cells)
    ]
    bold = (
        f"{BOLD}{', leaving out those with damaged replies or prompts' * any(c.is_damaged for c in cells)}."
    )
    return [
        *table.footnotes(keys),
        *[bold] * any(cell.is_best for cell in cells),
        *(note for note in table.notes[1:] if note[0] not in unused),
    ]


def _width(text: str) -> float:
    return sum(
        WIDTH_OF.get(c, 4.8 if c.islower() else 6.8) if c.isascii() or c in WIDTH_OF else 9 * len(_text(c))
        for c in text
    )


def _grid_width(grid: list[list[Lines]]) -> float:
    columns = (max(_width(line) for cell in column for line in cell) for column in zip(*grid, strict=True))
    return sum(width + COLUMN_GAP for width in columns)


def _height(grid: list[list[Lines]], notes: list[str], width: float) -> int:
    return sum(max(map(len, line)) for line in grid) + sum(
        len(_wrapped(note, width, width)) for note in notes
    )


def _wrapped(text: str, width: float, longest_word: float) -> Lines:
    """Breaks after spaces and separators where it can, and inside a word only if that is too long."""
    lines = [""]
    pieces = [one_line(text)]
    for unit, limit in ((r"\S*\s*", width), (r"[^/_@-]*[/_@-]*", longest_word), (".", longest_word)):
        pieces = [
            p
            for whole in pieces
            for p in (re.findall(unit, whole) if _width(whole.rstrip()) > limit else [whole])
        ]
    for piece in filter(None, pieces):
        lines += [""] * (bool(lines[-1]) and _width((lines[-1] + piece).rstrip()) > width)
        lines[-1] += piece
    return [line.strip() for line in lines if line.strip()] or [""]


def _prose(text: str) -> str:
    """With places to break inside any word that might not fit a line."""
    words = (_wrapped(word, MIN_PAGE_WIDTH, MIN_PAGE_WIDTH) for word in one_line(text).split())
    return " ".join(r"\allowbreak{}".join(map(_text, pieces)) for pieces in words)


def _text(text: str) -> str:
    def spelled(character: str) -> str:
        if character in CHARACTERS or character.isascii():
            return CHARACTERS.get(character, character)
        # pdflatex sets accented Latin letters, and stops at most other characters.
        is_latin = ("À" <= character <= "ÿ" and unicodedata.decomposition(character)) or character in "ÆæØøß"
        return character if is_latin else f"U+{ord(character):04X}"

    return "".join(map(spelled, text))
