"""Turns a data file's bytes into checked records, however an editor or a spreadsheet saved them."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

import jsonlines

from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.utils.columns import checked
from tom_tasks.utils.releases import DataFile, Format
from tom_tasks.utils.tables import csv_rows

SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")

Row = tuple[str, object]  # The place that an error should name, and the unchecked record.


def parse(content: bytes, file: DataFile, source: str) -> Any:
    """Returns a list of records or, for the format `json_by_id`, a dict of them. Errors name `source`."""
    _check_declaration(file)
    text = decode(content, source)
    rows = list(_rows(text, file, source))
    if SURROGATE_ESCAPE.search(text):
        _refuse_half_characters(rows)
    if not any(record for _, record in rows):
        raise DataError(f"{source}: it holds no records")
    if file.format == "json_by_id":
        return _records_by_id(rows, file, source)
    return _records(rows, file)


def _check_declaration(file: DataFile) -> None:
    """Such a slip is in the benchmark's code, so the error must not blame the file."""
    if file.format not in get_args(Format):
        cause = f"is not among {', '.join(get_args(Format))}"
    elif file.format == "lines" and isinstance(file.columns, Mapping):
        cause = "gives plain text, which has no columns"
    else:
        return
    raise TomTasksError(f"The DataFile of {file.path}: format {file.format!r} {cause}. JSON Lines is `json`.")


def decode(content: bytes, source: str) -> str:
    """Reads UTF-8, UTF-16 or UTF-32, with or without a BOM, and with any system's line ends."""
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{source}, line {line}: not valid {encoding}; it is cut short or must be saved as UTF-8"
        ) from error
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def json_rows(text: str, source: str, inside: str = "") -> Iterator[Row]:
    """Reads JSON or JSON Lines. `inside` is the key under which a single object may hold the rows."""
    try:
        values = _json_values(text)
    except (json.JSONDecodeError, jsonlines.InvalidLineError) as error:
        line = text.split("\n", error.lineno)[error.lineno - 1]
        raise DataError(
            f"{source}, line {error.lineno}: not valid JSON; it may be cut short. The line ends in {line[-40:]!r}"
        ) from error
    except (RecursionError, ValueError) as error:
        raise DataError(f"{source}: not usable JSON ({error})") from error
    if inside and len(values) == 1 and isinstance(values[0], dict) and inside in values[0]:
        list_of_anything = [lambda row: row]
        values = checked(values[0][inside], list_of_anything, source, inside)
    for number, value in enumerate(values, 1):
        yield f"{source}, row {number}", value


def _json_values(text: str) -> list[object]:
    if not text.strip():
        return []
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        # More follows the first value, so this is JSON Lines.
        lines = jsonlines.Reader(io.StringIO(text), loads=json.loads)
        return list(lines.iter(skip_empty=True, allow_none=True))
    return whole if isinstance(whole, list) else [whole]


def _rows(text: str, file: DataFile, source: str) -> Iterable[Row]:
    if file.format in ("csv", "headerless_csv"):
        if not isinstance(file.columns, Mapping):
            raise TypeError(f"{file.path} is declared as a table, so its columns must be a dict.")
        return csv_rows(text, list(file.columns), has_header=file.format == "csv", source=source)
    if file.format == "lines":
        lines = enumerate(text.split("\n"), 1)
        return [(f"{source}, line {number}", line) for number, line in lines if line.strip()]
    return json_rows(text, source, file.inside)


def _refuse_half_characters(rows: list[Row]) -> None:
    """JSON can spell half of a surrogate pair, which could later be neither tokenized nor saved."""
    for where, record in rows:
        if LONE_SURROGATE.search(json.dumps(record, ensure_ascii=False)):
            raise DataError(f"{where}: a \\u escape holds half a character")


def _records(rows: list[Row], file: DataFile) -> list[object]:
    records = []
    seen = set()
    for where, row in rows:
        record = checked(row, file.columns, where)
        if file.unique:
            key = record[file.unique]
            if key in seen:
                raise DataError(f"{where}, field {file.unique!r}: {key!r} is an earlier row's")
            seen.add(key)
        records.append(record)
    return records


def _records_by_id(rows: list[Row], file: DataFile, source: str) -> dict[str, object]:
    """The file is one object from ids to records or, saved as JSON Lines, several such objects."""
    records = {}
    for where, row in rows:
        for key, entry in checked(row, {}, where).items():
            if key in records:
                raise DataError(f"{where}, field 'id': {key!r} is an earlier row's")
            records[key] = checked(entry, file.columns, source, key)
    return records
