"""Reads replies from rows of `question_id` and `reply`, or from batch results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.harness.providers import failed, outcome_of
from tom_tasks.replay import batch
from tom_tasks.utils.formats import csv_rows, decode, json_rows

MAX_BYTES = 2**30
COLUMNS = ["question_id", "reply"]
EMPTY_CELL = (
    "its cell is empty, and a table cannot tell an empty reply from a failed request. If the model did reply "
    "with nothing, add a column finish_reason that says stop, or use JSON Lines"
)


class Reply(NamedTuple):
    id: str
    text: str | None  # None if the request failed
    where: str = ""
    failure: str = ""
    model: str = ""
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
        if not row:
            continue
        try:
            fields = {key.strip().lower(): value for key, value in row.items()}
            is_result = "custom_id" in fields and "question_id" not in fields
            yield _of_result(fields, where) if is_result else _of_row(fields, where, is_table)
        except (AttributeError, TypeError, LookupError) as error:
            raise DataError(
                f"{where}: expected question_id and reply, or a line of a batch's results; found {row!r:.80}. "
                "Name the file that holds the replies."
            ) from error


def _of_result(line: dict[str, Any], where: str) -> Reply:
    if not line.keys() & batch.RESULT_FIELDS:
        raise KeyError("response")
    outcomes, model = batch.results_in(line)
    if len(outcomes) > 1:
        raise DataError(
            f"{where} holds {len(outcomes)} choices, and a request is scored by one reply. Send the batch "
            "without n, or keep one choice on each line."
        )
    return Reply(
        line["custom_id"].strip(), outcomes[0].text, where, outcomes[0].failure, model, from_batch=True
    )


def _of_row(row: dict[str, Any], where: str, is_table: bool) -> Reply:
    found = as_reply(row["question_id"].strip(), row["reply"], where, row.get("finish_reason"))
    if row.get("error") and not found.text:
        found = found._replace(text=None, failure=failed(row["error"]).failure)
    elif is_table and not row["reply"].strip() and not row.get("finish_reason", "").strip():
        found = found._replace(text=None, failure=EMPTY_CELL)
    fingerprint, model = (str(row.get(field) or "").strip() for field in ("fingerprint", "model"))
    return found._replace(fingerprint=fingerprint, model=model)


def as_reply(name: str, content: Any, where: str = "", finish_reason: str | None = None) -> Reply:
    is_parts = isinstance(content, list) and all(
        isinstance(part, dict) and "type" in part for part in content
    )
    if not (is_parts or isinstance(content, str | None)):
        raise DataError(f"{where or name}: a reply must be text, and this is {content!r:.60}.")
    outcome = outcome_of(content, finish_reason)
    return Reply(name, outcome.text, where, outcome.failure)
