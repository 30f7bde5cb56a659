"""Reads replies from rows of `question_id` and `reply`, or from batch results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tom_tasks.metrics.reasoning import THINK
from tom_tasks.metrics.replies import reply_text
from tom_tasks.outside import batch
from tom_tasks.utils.errors import DataError
from tom_tasks.utils.formats import csv_rows, decode, json_rows

MAX_BYTES = 2**30
COLUMNS = ["question_id", "reply"]


class Reply(NamedTuple):
    id: str
    text: str | None  # None if the request failed
    where: str = ""
    is_cut_off: bool = False
    fingerprint: str = ""
    from_batch: bool = False


def read_replies(path: Path) -> Iterator[Reply]:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise DataError(
            f"{path} is no file, or is over {MAX_BYTES >> 30} GB. Name files of replies, split if need be."
        )
    text, source = decode(path.read_bytes(), str(path)), str(path)
    is_table = path.suffix.lower() in (".csv", ".tsv")
    for where, row in csv_rows(text, COLUMNS, True, source) if is_table else json_rows(text, source):
        try:
            if row:
                yield _reply({key.strip().lower(): value for key, value in row.items()}, where)
        except (AttributeError, TypeError, LookupError) as error:
            raise DataError(
                f"{where}: expected question_id and reply, or a line of a batch's results; found {row!r:.80}. "
                "Name the file that holds the replies."
            ) from error


def _reply(row: dict[str, Any], where: str) -> Reply:
    if "custom_id" in row and "question_id" not in row:
        if not row.keys() & {"response", "error"}:
            raise KeyError("response")
        if (choice := batch.outcome(row)) is None:
            return Reply(row["custom_id"].strip(), None, where, from_batch=True)
        content, reason = choice["message"].get("content") or "", choice.get("finish_reason")
        return as_reply(row["custom_id"].strip(), content, where, reason)._replace(from_batch=True)
    found = as_reply(row["question_id"].strip(), row["reply"], where, row.get("finish_reason"))
    return found._replace(fingerprint=str(row.get("fingerprint") or "").strip())


def as_reply(name: str, content: Any, where: str = "", finish_reason: str | None = None) -> Reply:
    if content is None and finish_reason != "length":
        return Reply(name, None, where)
    is_parts = isinstance(content, list) and all(
        isinstance(part, dict) and "type" in part for part in content
    )
    if not (is_parts or isinstance(content, str | None)):
        raise DataError(f"{where or name}: a reply must be text, and this is {content!r:.60}.")
    text = reply_text(content).encode("utf-8", "replace").decode()  # a cut may leave half a character
    # With nothing to show for its budget, it was spent on reasoning that the server keeps to itself.
    return Reply(
        name,
        THINK if finish_reason == "length" and not text.strip() else text,
        where,
        finish_reason == "length",
    )
