"""Bytes -> checked records, however an editor or a spreadsheet saved them."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import jsonlines

from tom_tasks.errors import DataError
from tom_tasks.utils.columns import checked
from tom_tasks.utils.releases import DataFile

SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
MAX_TITLE_LINES = 20

Located = tuple[str, Any]  # where a record stands, and the record


def parse(content: bytes, file: DataFile, source: str) -> Any:
    """A list of rows or, for the format `json_by_id`, a dict of them."""
    text = decode(content, source)
    if "csv" in file.format:
        rows = list(csv_rows(text, list(file.columns), file.format == "csv", source))
    elif file.format == "lines":
        rows = [(f"{source}, line {at}", line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    else:
        rows = list(json_rows(text, source, file.inside))
    for where, row in rows if SURROGATE_ESCAPE.search(text) else ():
        if re.search("[\ud800-\udfff]", json.dumps(row, ensure_ascii=False)):
            raise DataError(f"{where}: a \\u escape holds half a character")
    if not any(row for _, row in rows):
        raise DataError(f"{source}: it holds no records")
    records: dict[Any, Any] = {}
    for where, row in rows:
        if file.format == "json_by_id":
            entries = checked(row, {}, where).items()
            found = {key: checked(entry, file.columns, source, key) for key, entry in entries}
        else:
            record = checked(row, file.columns, where)
            found = {record[file.unique] if file.unique else where: record}
        if repeated := records.keys() & found.keys():
            raise DataError(f"{where}, field {file.unique or 'id'!r}: {min(repeated)!r} is an earlier row's")
        records |= found
    return records if file.format == "json_by_id" else list(records.values())


def decode(content: bytes, source: str) -> str:
    encoding = json.detect_encoding(content)  # UTF-8, 16 or 32, with or without a BOM
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{source}, line {line}: not valid {encoding}; it is cut short or must be saved as UTF-8"
        ) from error
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def json_rows(text: str, source: str, inside: str = "") -> Iterator[Located]:
    try:
        values = _json_values(text)
    except (json.JSONDecodeError, jsonlines.InvalidLineError) as error:
        raise DataError(f"{source}, line {error.lineno}: not valid JSON; it may be cut short") from error
    except (RecursionError, ValueError) as error:
        raise DataError(f"{source}: not usable JSON ({error})") from error
    if inside and len(values) == 1 and isinstance(values[0], dict) and inside in values[0]:
        values = checked(values[0][inside], [lambda row: row], source, inside)
    for number, value in enumerate(values, 1):
        yield f"{source}, row {number}", value


def _json_values(text: str) -> list[Any]:
    """JSON and JSON Lines stand in for each other."""
    try:
        whole = json.loads(text) if text.strip() else []
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        lines = jsonlines.Reader(io.StringIO(text), loads=json.loads)
        return list(lines.iter(skip_empty=True, allow_none=True))
    return whole if isinstance(whole, list) else [whole]


def csv_rows(text: str, names: list[str], has_header: bool, source: str) -> Iterator[Located]:
    """The table starts at the row that holds the declared columns' names or, with no header, their number."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a reply may be longer than its default
    delimiters = list(",;\t|")
    if not has_header:  # a row of prose may hold the right number of commas by chance, but not most rows
        lines = text[:100_000].split("\n")[:MAX_TITLE_LINES]
        delimiters.sort(key=lambda mark: -sum(_fills(line.split(mark), len(names)) for line in lines))
    for delimiter in delimiters:
        padded = not has_header or any(f"{delimiter} {name}" in text[:10_000].lower() for name in names[1:])
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=padded)
        try:
            opening = [[cell.strip().lower() for cell in row] for row in islice(reader, MAX_TITLE_LINES)]
        except csv.Error:
            continue
        filled = [sum(map(bool, row)) for row in opening]
        fits = [set(names) <= set(row) if has_header else _fills(row, len(names)) for row in opening]
        start = next((at for at, fit in enumerate(fits) if fit and filled[at] >= min(2, len(names))), None)
        if start is not None and (has_header or max(filled[:start], default=0) < 2):
            break
    else:
        wanted = f"{'a header with' if has_header else 'rows of'} the columns {', '.join(names)}"
        raise DataError(f"{source}: expected {wanted}, within its first {MAX_TITLE_LINES} rows")
    header = opening[start] if has_header else names
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=padded, strict=True)
    try:
        for cells in islice(reader, start + has_header, None):
            where = f"{source}, line {reader.line_num}"
            if not "".join(cells).strip():
                continue
            if any(cells[len(header) :]) or any(header[len(cells) :]):
                raise DataError(f"{where}: {len(cells)} cells in {len(header)} columns; it may be cut short")
            yield where, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise DataError(
            f"{source}, line {reader.line_num}: not valid CSV ({error}); it may be cut short"
        ) from error


def _fills(cells: list[str], columns: int) -> bool:
    """A spreadsheet may add empty cells at the end."""
    return len(cells) >= columns and not any(cells[columns:])
