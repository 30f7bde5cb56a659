"""Checks a record against its declared columns, and gives each value its plain form.

A column is declared in one of four ways:

- A function, such as `text`. It returns the plain value, or raises a ValueError that says what it expected.
- A tuple of the labels that the value may be.
- A dict of further columns.
- A list. `[text]` stands for any number of texts, and `[text, text]` for exactly two.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tom_tasks.errors import DataError

# The inner columns are typed as `object`, which is what a type checker infers for a dict that mixes kinds.
Column = Callable[[object], object] | Mapping[str, object] | Sequence[object]


def text(value: object) -> str:
    """Text that is not blank."""
    if not isinstance(value, str) or not value.strip():
        raise ValueError("text")
    return value


def optional_text(value: object) -> str | None:
    """Text, or None for a gap. A gap may be null, empty, or the NaN that pandas writes."""
    is_nan = isinstance(value, float) and math.isnan(value)
    if value is None or value == "" or is_nan:
        return None
    return text(value)


def name(value: object) -> str:
    """An identifier, which a file may hold as text or as a number. A spreadsheet may have turned 7 into 7.0."""
    if type(value) in (int, float):
        value = str(value)
    return text(value).strip().removesuffix(".0")


def optional_object(value: object) -> object:
    """Any value. An object that was saved as a string of JSON becomes an object again."""
    if not (isinstance(value, str) and value.lstrip().startswith("{")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        raise ValueError("an object, or one written as valid JSON") from None


def checked(value: object, column: Column, where: str, key: str = "") -> Any:
    """Returns the value in its plain form, whose type depends on the column.

    An error names the record as `where`, and the value's field in it as `key`.
    """
    try:
        if isinstance(column, dict):
            return _checked_object(value, column, where, key)
        if isinstance(column, list):
            return _checked_list(value, column, where, key)
        if isinstance(column, tuple):
            return _checked_label(value, column)
        if callable(column):
            return column(value)
    except DataError:  # It comes from an inner field, and names that field already.
        raise
    except ValueError as expected:
        place = f"{where}, field {key!r}" if key else where
        found = "but it is missing" if value is None else f"found {value!r:.60}"
        raise DataError(f"{place}: expected {expected}, {found}") from None
    raise TypeError(f"A column is a function, a tuple, a dict or a list, and this is {column!r}.")


def _checked_object(value: object, columns: dict[str, Column], where: str, key: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError("an object with named fields")
    place = f"{where}, {key}" if key else where
    declared = {field: checked(value.get(field), column, place, field) for field, column in columns.items()}
    return value | declared


def _checked_list(value: object, columns: list[Column], where: str, key: str) -> list[object]:
    has_fixed_length = len(columns) > 1
    if not isinstance(value, list) or (has_fixed_length and len(value) != len(columns)):
        raise ValueError(f"a list of {len(columns)}" if has_fixed_length else "a list")
    return [checked(item, columns[0], where, f"{key}[{index}]") for index, item in enumerate(value)]


def _checked_label(value: object, labels: tuple[str, ...]) -> str:
    """Allows for a spreadsheet's spellings, such as TRUE for true, and 2.0 or 2E+00 for 2."""
    spelling = str(value).strip().lower()
    for label in labels:
        if label.lower() == spelling:
            return label
    for label in labels:
        if _is_same_number(label, spelling):
            return label
    raise ValueError(f"one of {', '.join(labels)}")


def _is_same_number(first: str, second: str) -> bool:
    try:
        return float(first) == float(second)
    except ValueError:
        return False
