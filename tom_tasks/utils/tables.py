"""Reads a CSV or TSV table whose columns are declared. Every cell stays the text that it was.

`csv.reader` does the parsing. We only tell it the delimiter, which is the one that yields the declared columns.
A sniffer cannot do that for us: it goes by the punctuation, and stories and replies are full of commas and bars.
"""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tom_tasks.errors import DataError

DELIMITERS = (",", ";", "\t", "|")
MAX_OPENING_ROWS = 20  # The table must start within these. Those above it may hold titles.


class Layout(NamedTuple):
    """How one file holds its table."""

    delimiter: str
    is_padded: bool  # Spaces follow the delimiters, and are no part of the cells.
    rows_to_skip: int
    columns: list[str]


def csv_rows(
    text: str, names: list[str], has_header: bool, source: str
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields each row's place, for use in errors, and its cells by the names of their columns."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # A reply may be longer than the default.
    layout = _layout_by_header(text, names) if has_header else _layout_by_width(text, names)
    if layout is None:
        wanted = "a header with" if has_header else "rows of"
        raise DataError(
            f"{source}: expected {wanted} the columns {', '.join(names)}, "
            f"within its first {MAX_OPENING_ROWS} rows"
        )
    columns = layout.columns
    reader = csv.reader(
        io.StringIO(text), delimiter=layout.delimiter, skipinitialspace=layout.is_padded, strict=True
    )
    try:
        for row, cells in islice(enumerate(reader, 1), layout.rows_to_skip, None):
            if _count_filled(cells) == 0:
                continue
            where = f"{source}, line {reader.line_num}"
            if row != reader.line_num:  # A cell holds several lines, and a spreadsheet counts rows.
                where = f"{source}, row {row}, line {reader.line_num}"
            # Trailing delimiters add empty cells and nameless columns, and neither is an error.
            has_extra_cells = any(cells[len(columns) :])
            lacks_cells = any(columns[len(cells) :])
            if has_extra_cells or lacks_cells:
                raise DataError(
                    f"{where}: {len(cells)} cells in {len(columns)} columns; it may be cut short. "
                    f"The row starts with {cells[0]!r:.40}"
                )
            yield where, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise DataError(
            f"{source}, line {reader.line_num}: not valid CSV ({error}); it may be cut short"
        ) from error


def _layout_by_header(text: str, names: list[str]) -> Layout | None:
    """The header is the first row that holds all the names, in any order and letter case."""
    for delimiter in DELIMITERS:
        for index, row in enumerate(_opening_rows(text, delimiter, is_padded=True)):
            header = [cell.strip().lower() for cell in row]
            if set(names) <= set(header):
                # Only the header can show padding, since a reply may really begin with a space.
                unstripped = _opening_rows(text, delimiter, is_padded=False)
                is_padded = row not in unstripped
                return Layout(delimiter, is_padded, index + 1, header)
    return None


def _layout_by_width(text: str, names: list[str]) -> Layout | None:
    """Without a header, the table starts at the first row that is more than a title.

    One row of prose may hold the right number of commas by chance, so the delimiter that fits most rows wins.
    """
    best, most_fitting = None, 0
    for delimiter in DELIMITERS:
        rows = _opening_rows(text, delimiter, is_padded=True)
        fitting = [index for index, row in enumerate(rows) if _is_record(row, len(names))]
        if len(fitting) <= most_fitting:
            continue
        # A damaged first record must not be skipped as if it were a title.
        if all(_count_filled(title) <= 1 for title in rows[: fitting[0]]):
            best, most_fitting = Layout(delimiter, True, fitting[0], names), len(fitting)
    return best


def _opening_rows(text: str, delimiter: str, is_padded: bool) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=is_padded)
    with suppress(csv.Error):
        return list(islice(reader, MAX_OPENING_ROWS))
    return []


def _is_record(cells: list[str], width: int) -> bool:
    """A spreadsheet adds empty cells to the end of a row, a title's too, so a record must fill at least two."""
    has_width = len(cells) >= width and _count_filled(cells[width:]) == 0
    return has_width and _count_filled(cells) >= min(2, width)


def _count_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
