"""A parsed record that knows where it came from, so that a bad field can be named."""

from collections.abc import Collection
from typing import Any

from tom_tasks.utils.errors import DataError


class Record:
    def __init__(self, fields: Any, where: str) -> None:
        if not isinstance(fields, dict):
            raise DataError(f"{where}: expected an object with named fields, found {fields!r:.60}")
        self.fields: dict[str, Any] = fields
        self.where = where

    def error(self, key: str, expected: str) -> DataError:
        found = f"found {self.fields[key]!r:.60}" if key in self.fields else "but it is missing"
        return DataError(f"{self.where}, field {key!r}: expected {expected}, {found}")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        if not isinstance(value, str) or not value.strip():
            raise self.error(key, "text")
        return value

    def name(self, key: str) -> str:
        """An identifier or label, which files hold as text or as a number."""
        value = self.fields.get(key)
        return (str(value) if type(value) in (int, float) else self.text(key).strip()).removesuffix(".0")

    def one_of(self, key: str, allowed: Collection[str]) -> str:
        if key in self.fields:
            value = str(self.fields[key]).strip().lower().removesuffix(".0")
            for label in allowed:
                if label.lower() == value:
                    return label
        raise self.error(key, f"one of {', '.join(allowed)}")

    def texts(self, key: str) -> list[str]:
        values = self.fields.get(key)
        if not isinstance(values, list) or not all(isinstance(text, str) and text.strip() for text in values):
            raise self.error(key, "a list of texts")
        return values

    def record(self, key: str) -> "Record":
        if key not in self.fields:
            raise self.error(key, "an object")
        return Record(self.fields[key], f"{self.where}, {key}")

    def records(self, key: str) -> list["Record"]:
        if not isinstance(self.fields.get(key), list):
            raise self.error(key, "a list")
        return [Record(item, f"{self.where}, {key}[{at}]") for at, item in enumerate(self.fields[key])]


def as_rows(rows: list[Any], source: str) -> list[Record]:
    return [Record(row, f"{source}, row {number}") for number, row in enumerate(rows, 1)]
