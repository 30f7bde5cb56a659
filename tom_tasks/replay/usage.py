"""The token usage that a row of replies, or a provider's response, reports."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.metrics.usage import Usage
from tom_tasks.models.providers import USAGE_FIELDS, names_in, with_reasoning


class Counts(NamedTuple):
    calls: float | None = None
    prompt_tokens: float | None = None
    reply_tokens: float | None = None


def counts_in(row: Mapping[str, Any], where: str) -> Counts:
    """They stand under `usage`, or as fields of the row itself."""
    usage = row.get("usage")
    fields = {**row, **usage} if isinstance(usage, dict) else row

    def total(names: list[str]) -> float | None:
        given = [_count(name, fields[name], where) for name in names if fields.get(name) not in (None, "")]
        return sum(given) if given else None

    prompt, reply = (total(names_in(fields, names)) for names in USAGE_FIELDS.values())
    if prompt is not None and reply is not None:
        reply = with_reasoning(prompt, reply, total(["total_tokens"]) or 0.0)
    return Counts(total(["calls"]), prompt, reply)


def usage_of(replies: Sequence[Counts], is_one_call: bool) -> Usage:
    """That of one question. `is_one_call` says that a reply took one call, unless its row says otherwise."""
    calls = [1 if counts.calls is None and is_one_call else counts.calls for counts in replies]
    return Usage(
        calls=_sum(calls),
        prompt_tokens=_sum([counts.prompt_tokens for counts in replies]),
        reply_tokens=_sum([counts.reply_tokens for counts in replies]),
        estimated=False,
    )


def _sum(counts: list[float | None]) -> float | None:
    known = [count for count in counts if count is not None]
    return sum(known) if len(known) == len(counts) else None


def _count(name: str, value: Any, where: str) -> float:
    try:
        count = float(value)
    except (TypeError, ValueError):
        count = math.nan
    if not 0 <= count < math.inf:
        raise DataError(
            f"{where}: {name} must be a number from 0, and is {value!r:.60}. Mend it, or leave it out."
        )
    return count
