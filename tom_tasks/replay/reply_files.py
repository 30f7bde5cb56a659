"""Reads replies from rows of `question_id` and `reply`, or from batch results."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.metrics.replies import Reply
from tom_tasks.models.providers import failed, reply_of
from tom_tasks.replay import batch
from tom_tasks.replay.usage import Counts, counts_in
from tom_tasks.utils.formats import decode, json_rows
from tom_tasks.utils.tables import csv_rows

MAX_BYTES = 2**30
COLUMNS = ["question_id", "reply"]
# What a script saves in a reply's place when its client raises, or when it gives up.
ERROR_TEXT = re.compile(
    r"(?:Error code: \d{3}\b|(?:\w+\.)*[A-Z]\w*(?:Error|Exception)[:(]|\[?(?:API[ _])?(?:ERROR|Error)\]?: "
    r"|\d{3} (?:Client|Server) Error\b).*|[\[<$]?(?i:(?:api[ _])?error)[\]>$]?"
    r"|(?i:request timed out|connection error|internal server error|service unavailable|bad gateway"
    r"|gateway time-?out|too many requests|rate limit exceeded|overloaded)\.?",
    re.DOTALL,
)
EMPTY_CELL = (
    "its cell is empty, and a table cannot tell an empty reply from a failed request. If the model did reply "
    "with nothing, add a column finish_reason that says stop, or use JSON Lines"
)


class ReplyRow(NamedTuple):
    id: str
    reply: Reply
    where: str = ""
    """The file and row that it came from, for use in errors."""
    model: str = ""
    fingerprint: str = ""
    from_batch: bool = False
    counts: Counts = Counts()


def read_replies(path: Path) -> Iterator[ReplyRow]:
    """Reads a file as a table if its name ends in .csv or .tsv, and otherwise as JSON or JSON Lines."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise DataError(
            f"{path} is no file, or is over {MAX_BYTES >> 30} GB. Name files of replies, split if need be."
        )
    source = str(path)
    text = decode(path.read_bytes(), source)
    is_table = path.suffix.lower() in (".csv", ".tsv")
    rows = csv_rows(text, COLUMNS, has_header=True, source=source) if is_table else json_rows(text, source)
    for where, row in rows:
        if not row:
            continue
        try:
            yield _reply_in(row, where, is_table)
        except (AttributeError, TypeError, LookupError) as error:  # A field is missing or has another type.
            raise DataError(
                f"{where}: expected question_id and reply, or a line of a batch's results; found {row!r:.80}. "
                "Name the file that holds the replies."
            ) from error


def as_reply(content: object, where: str, finish_reason: str | None = None) -> Reply:
    """Makes a reply of text, of a chat API's list of parts, or of None, which stands for a failed request."""
    if not (isinstance(content, str | None) or _is_list_of_parts(content)):
        raise DataError(f"{where}: a reply must be text, and this is {content!r:.60}.")
    return reply_of(content, finish_reason)


def _is_list_of_parts(content: object) -> bool:
    return isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content)


def _reply_in(row: object, where: str, is_table: bool) -> ReplyRow:
    if not isinstance(row, dict):
        raise TypeError("the row has no named fields")
    fields = {key.strip().lower(): value for key, value in row.items()}
    if "custom_id" in fields and "question_id" not in fields:
        return _reply_in_batch_result(fields, where)
    return _reply_in_plain_row(fields, where, is_table)


def _reply_in_batch_result(line: dict[str, Any], where: str) -> ReplyRow:
    if batch.RESULT_FIELDS.isdisjoint(line):  # This may be a line of the batch's requests.
        raise KeyError("response")
    replies, body = batch.results_in(line)
    if len(replies) > 1:
        raise DataError(
            f"{where} holds {len(replies)} choices, and a request is scored by one reply. Send the batch "
            "without n, or keep one choice on each line."
        )
    model, counts = str(body.get("model") or ""), counts_in(body, where)
    return ReplyRow(line["custom_id"].strip(), replies[0], where, model, from_batch=True, counts=counts)


def _reply_in_plain_row(row: dict[str, Any], where: str, is_table: bool) -> ReplyRow:
    name, reply = row["question_id"].strip(), as_reply(row["reply"], where, row.get("finish_reason"))
    if row.get("error") and not reply.text:
        reply = failed(row["error"])
    elif not row.get("finish_reason") and ERROR_TEXT.fullmatch(reply.text.strip()):
        reply = failed(reply.text.replace("Error code:", "status"))
    elif is_table and not row["reply"].strip() and not row.get("finish_reason", "").strip():
        reply = failed(EMPTY_CELL)
    model, fingerprint = (str(row.get(field) or "").strip() for field in ("model", "fingerprint"))
    return ReplyRow(name, reply, where, model, fingerprint, counts=counts_in(row, where))
