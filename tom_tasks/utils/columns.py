"""Checks a record against its declared columns, and gives each value its plain form.

A column is declared as a function below, a tuple of labels, a dict of further columns, or a list: of one
declaration for any length, or of several for exactly that many.
"""

import json
from typing import Any

from tom_tasks.errors import DataError


def text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("text")
    return value


def optional_text(value: Any) -> str | None:
    """A gap may be null, empty, or the NaN that pandas writes."""
    return None if value in (None, "") or value != value else text(value)


def name(value: Any) -> str:
    """An identifier, which files hold as text or as a number."""
    return (str(value) if type(value) in (int, float) else text(value).strip()).removesuffix(".0")


def optional_object(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
    except (ValueError, RecursionError):
        raise ValueError("an object, or one written as valid JSON") from None


def checked(value: Any, column: Any, where: str, key: str = "") -> Any:
    """`value` stands under `key` in the record at `where`."""
    try:
        if isinstance(column, dict):
            if not isinstance(value, dict):
                raise ValueError("an object with named fields")
            inside = f"{where}, {key}" if key else where
            return value | {
                field: checked(value.get(field), column[field], inside, field) for field in column
            }
        if isinstance(column, list):
            if not isinstance(value, list) or len(column) not in (1, len(value)):
                raise ValueError("a list" + f" of {len(column)}" * (len(column) > 1))
            return [checked(item, column[0], where, f"{key}[{at}]") for at, item in enumerate(value)]
        if isinstance(column, tuple):
            if label := {x.lower(): x for x in column}.get(str(value).strip().lower().removesuffix(".0")):
                return label
            raise ValueError(f"one of {', '.join(column)}")
        return column(value)
    except DataError:
        raise
    except ValueError as expected:
        found = "but it is missing" if value is None else f"found {value!r:.60}"
        raise DataError(f"{where}{f', field {key!r}' if key else ''}: expected {expected}, {found}") from None
