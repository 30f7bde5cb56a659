"""Splits a table into parts that each fit a page, since shrinking it would make it unreadable."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from tom_tasks.report.writers.latex_text import text_width, wrap
from tom_tasks.report.writers.table import FLAGGED, NO_BETTER, OTHER_RULE, Row, Table

# All widths are in points.
PAGE_COLUMN_WIDTH = 215  # This suits the two-column styles of `article`, ACL and ICML.
COLUMN_GAP = 6
HEADING_WIDTH = 46
LONGEST_HEADING_WORD = 70
NAME_SHARE = 0.3  # of the page's width, which the first column may take
LINES_A_PAGE = 46  # So many lines of 9.5 points fit beside a caption.

Item = TypeVar("Item")
Lines = list[str]  # The lines of one cell.


@dataclass(frozen=True)
class Part:
    """A table, or some of its rows and columns, with its text broken into lines."""

    table: Table
    grid: list[list[Lines]]
    """The header, and then the rows."""
    notes: list[str]

    @property
    def width(self) -> float:
        columns = zip(*self.grid, strict=True)
        return sum(
            max(text_width(line) for cell in column for line in cell) + COLUMN_GAP for column in columns
        )

    @property
    def needs_both_page_columns(self) -> bool:
        return self.width > PAGE_COLUMN_WIDTH or not self.is_short_enough(PAGE_COLUMN_WIDTH)

    def is_short_enough(self, notes_width: float) -> bool:
        grid_lines = sum(max(len(cell) for cell in row) for row in self.grid)
        note_lines = sum(len(wrap(note, notes_width, notes_width)) for note in self.notes)
        return grid_lines + note_lines <= LINES_A_PAGE


def parts_of(table: Table, page_width: int) -> list[Part]:
    """Returns as few parts as it takes."""
    flag_keys = table.flag_keys()  # A flag has the same letter in all parts.

    def laid_out(piece: Table) -> Part:
        return Part(piece, _grid(piece, flag_keys, NAME_SHARE * page_width), _notes(piece, flag_keys))

    def is_narrow_enough(piece: Table) -> bool:
        return laid_out(piece).width <= page_width

    def is_short_enough(piece: Table) -> bool:
        return laid_out(piece).is_short_enough(page_width)

    pieces = []
    if table.is_breakdown:  # It is printed transposed, so that its models run across the page.
        for strip in _split_rows(table, is_narrow_enough):
            pieces += _split_columns(strip, is_short_enough)
    else:
        for strip in _split_columns(table, is_narrow_enough):
            pieces += _split_rows(strip, is_short_enough)
    # A piece has no rows if it was left with only published ones, and those lack its metrics.
    return [laid_out(piece) for piece in pieces if piece.rows]


def _split_rows(table: Table, fits: Callable[[Table], bool]) -> list[Table]:
    names = list(table.columns)
    groups = _fewest_groups(table.rows, lambda rows: fits(table.part(rows, names)))
    return [table.part(rows, names) for rows in groups]


def _split_columns(table: Table, fits: Callable[[Table], bool]) -> list[Table]:
    groups = _fewest_groups(list(table.columns), lambda names: fits(table.part(table.rows, names)))
    return [table.part(table.rows, names) for names in groups]


def _fewest_groups(items: list[Item], fits: Callable[[list[Item]], bool]) -> list[list[Item]]:
    """Cuts the items into as few groups as fit, and makes those equally long if they then still fit."""
    full_groups: list[list[Item]] = []
    for item in items:
        if full_groups and fits([*full_groups[-1], item]):
            full_groups[-1].append(item)
        else:
            full_groups.append([item])
    count = len(full_groups)
    cuts = [math.ceil(len(items) * number / count) for number in range(count + 1)]
    even_groups = [items[start:end] for start, end in pairwise(cuts)]
    return even_groups if all(fits(group) for group in even_groups) else full_groups


def _grid(table: Table, flag_keys: dict[str, str], name_width: float) -> list[list[Lines]]:
    header, *rows = [
        [entry.keyed(flag_keys) if isinstance(entry, Row) else str(entry) for entry in line]
        for line in table.grid()
    ]
    heading_width = LONGEST_HEADING_WORD if table.is_breakdown else HEADING_WIDTH  # Models have longer names.
    grid = [[wrap(heading, heading_width, LONGEST_HEADING_WORD) for heading in header]]
    for name, *scores in rows:
        # A score's interval goes on a line of its own.
        score_lines = [re.sub(r" (\[.*\])(.*)", r"\2\n\1", score).splitlines() for score in scores]
        grid.append([_name_lines(name, name_width), *score_lines])
    return grid


def _name_lines(name: str, width: float) -> Lines:
    """One that needs two lines breaks between the model and its method, if both then fit."""
    lines = wrap(name, width, width)
    model, comma, method = name.partition(", ")
    apart = wrap(f"{model},", width, width) + wrap(method, width, width)
    return apart if comma and len(apart) == len(lines) else lines


def _notes(table: Table, flag_keys: dict[str, str]) -> list[str]:
    """Returns the notes that concern this part. The table's first note goes into the caption instead."""
    cells = [row.cells[name] for row in table.rows for name in table.columns if name in row.cells]
    notes = table.footnotes(flag_keys)
    if any(cell.is_best for cell in cells):
        bold = "Bold: the best of the evaluated models"
        if any(NO_BETTER in cell.mark for cell in cells):
            bold += ", unless it does not beat the floor"
        if any(cell.is_damaged for cell in cells):
            bold += ". A run with damaged replies or prompts never beats a sound one"
        notes.append(f"{bold}.")
    used_marks = "".join(cell.mark for cell in cells)
    unused_marks = tuple(mark for mark in (NO_BETTER, OTHER_RULE, FLAGGED) if mark not in used_marks)
    return notes + [note for note in table.notes[1:] if not note.startswith(unused_marks)]
