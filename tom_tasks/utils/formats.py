"""Bytes -> records, however an editor or a spreadsheet saved them."""

import csv
import io
import json
import re
from typing import Any

import jsonlines

from tom_tasks.utils.errors import DataError
from tom_tasks.utils.records import Record, as_rows

SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
MIN_CSV_COLUMNS = 4  # fewer named cells make a title line, not the header


def parse(content: bytes, shape: str, source: str) -> Record | list[Record]:
    """A list of rows, or for the shape `by_id` one record whose fields are the ids."""
    text = decode(content, source)
    rows = _csv_rows(text, source) if shape == "csv" else as_rows(_json_values(text, source), source)
    if not any(row.fields for row in rows):
        raise DataError(f"{source}: it holds no records")
    if shape != "by_id":
        return rows
    merged: dict[str, Any] = {}
    for row in rows:
        if repeated := merged.keys() & row.fields.keys():
            raise DataError(f"{row.where}: expected entries keyed by story id, but {min(repeated)!r} repeats")
        merged.update(row.fields)
    return Record(merged, source)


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


def _json_values(text: str, source: str) -> list[Any]:
    try:
        whole = json.loads(text) if text.strip() else []
        values = whole if isinstance(whole, list) else [whole]
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise DataError(
                f"{source}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}); "
                "it may be cut short"
            ) from error
        values = _json_lines(text, source)
    except (RecursionError, ValueError) as error:
        raise DataError(f"{source}: not usable JSON ({error})") from error
    if SURROGATE_ESCAPE.search(text):
        for number, value in enumerate(values, 1):
            if re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False)):
                raise DataError(f"{source}, row {number}: a \\u escape holds half a character")
    return values


def _json_lines(text: str, source: str) -> list[Any]:
    try:
        reader = jsonlines.Reader(io.StringIO(text), loads=json.loads)
        return list(reader.iter(skip_empty=True, allow_none=True))
    except jsonlines.InvalidLineError as error:
        raise DataError(f"{source}, line {error.lineno}: not valid JSON; it may be cut short") from error
    except RecursionError as error:
        raise DataError(f"{source}: not usable JSON ({error})") from error


def _csv_rows(text: str, source: str) -> list[Record]:
    opening = text[:10_000].split("\n")[:20]
    header_line = next(
        (line for line in opening if len(re.findall(r"[^,;\t|]+", line)) >= MIN_CSV_COLUMNS), ""
    )
    delimiter = max(",;\t|", key=header_line.count)
    padded = f"{delimiter} " in header_line
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=padded, strict=True)
    header: list[str] = []
    rows = []
    try:
        for cells in reader:
            filled = sum(bool(cell.strip()) for cell in cells)
            if not header:
                header = [cell.strip().lower() for cell in cells] if filled >= MIN_CSV_COLUMNS else []
            elif filled:
                where = f"{source}, line {reader.line_num}"
                if any(cells[len(header) :]) or any(header[len(cells) :]):
                    raise DataError(
                        f"{where}: {len(cells)} cells under {len(header)} column names; it may be cut short"
                    )
                rows.append(Record(dict(zip(header, cells, strict=False)), where))
    except csv.Error as error:
        raise DataError(
            f"{source}, line {reader.line_num}: not valid CSV ({error}); it may be cut short"
        ) from error
    return rows
