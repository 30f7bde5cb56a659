"""Reads replies from rows of `question_id` and `reply`, or from batch results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.harness.providers import failed, outcome_of
from tom_tasks.replay import batch
from tom_tasks.replay.usage import Counts, counts_in
from tom_tasks.utils.formats import decode, json_rows
from tom_tasks.utils.tables import csv_rows

MAX_BYTES = 2**30
COLUMNS = ["question_id", "reply"]
EMPTY_CELL = (
    "its cell is empty, and a table cannot tell an empty reply from a failed request. If the model did reply "
    "with nothing, add a column finish_reason that says stop, or use JSON Lines"
)


class Reply(NamedTuple):
    id: str
    text: str | None
    """None if the request failed. `failure` then says why."""
    where: str = ""
    """The file and row that it came from, for use in errors."""
    failure: str = ""
    model: str = ""
    fingerprint: str = ""
    from_batch: bool = False
    counts: Counts = Counts()


def read_replies(path: Path) -> Iterator[Reply]:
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


def as_reply(name: str, content: object, where: str = "", finish_reason: str | None = None) -> Reply:
    """Makes a reply of text, of a chat API's list of parts, or of None, which stands for a failed request."""
    if not (isinstance(content, str | None) or _is_list_of_parts(content)):
        raise DataError(f"{where or name}: a reply must be text, and this is {content!r:.60}.")
    outcome = outcome_of(content, finish_reason)
    return Reply(name, outcome.text, where, outcome.failure)


def _is_list_of_parts(content: object) -> bool:
    return isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content)


def _reply_in(row: object, where: str, is_table: bool) -> Reply:
    if not isinstance(row, dict):
        raise TypeError("the row has no named fields")
    fields = {key.strip().lower(): value for key, value in row.items()}
    if "custom_id" in fields and "question_id" not in fields:
        return _reply_in_batch_result(fields, where)
    return _reply_in_plain_row(fields, where, is_table)


def _reply_in_batch_result(line: dict[str, Any], where: str) -> Reply:
    if batch.RESULT_FIELDS.isdisjoint(line):  # This may be a line of the batch's requests.
        raise KeyError("response")
    outcomes, body = batch.results_in(line)
    if len(outcomes) > 1:
        raise DataError(
            f"{where} holds {len(outcomes)} choices, and a request is scored by one reply. Send the batch "
            "without n, or keep one choice on each line."
        )
    outcome = outcomes[0]
    reply = Reply(line["custom_id"].strip(), outcome.text, where, outcome.failure, from_batch=True)
    return reply._replace(model=str(body.get("model") or ""), counts=counts_in(body, where))


def _reply_in_plain_row(row: dict[str, Any], where: str, is_table: bool) -> Reply:
    reply = as_reply(row["question_id"].strip(), row["reply"], where, row.get("finish_reason"))
    if row.get("error") and not reply.text:
        reply = reply._replace(text=None, failure=failed(row["error"]).failure)
    elif is_table and not row["reply"].strip() and not row.get("finish_reason", "").strip():
        reply = reply._replace(text=None, failure=EMPTY_CELL)
    return reply._replace(
        fingerprint=str(row.get("fingerprint") or "").strip(),
        model=str(row.get("model") or "").strip(),
        counts=counts_in(row, where),
    )
