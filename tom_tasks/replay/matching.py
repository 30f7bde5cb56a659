"""Gives each request its reply, or says what stands in the way."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.diagnosis import MOST_LEFT_OUT
from tom_tasks.replay import batch
from tom_tasks.replay.prompt_rows import PromptRow, without_probe
from tom_tasks.replay.reply_files import ReplyRow

logger = logging.getLogger(__name__)
MAX_NAMES_SHOWN = 10
MAX_CAUSES_SHOWN = 5


@dataclass
class SortedReplies:
    """The replies, sorted by what can be done with them."""

    usable: dict[str, ReplyRow] = field(default_factory=dict)
    """The reply to each request, by the request's id."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a request failed, by its id. A retry may have given it a usable reply as well."""
    blocked: dict[str, ReplyRow] = field(default_factory=dict)
    """The failed requests that the provider will never answer."""
    unknown: list[str] = field(default_factory=list)
    other_fingerprint: list[str] = field(default_factory=list)
    conflicting: list[str] = field(default_factory=list)
    beyond_limit: int = 0


def match(
    task: str,
    requests: Sequence[PromptRow],
    replies: Iterable[ReplyRow],
    unasked: Collection[str],
    partial: str,
) -> dict[str, ReplyRow]:
    """Returns the replies by their requests' ids, for the questions that have all their replies.

    A few of those may be blocked, and the caller leaves their questions out.

    `unasked` holds the ids of the questions beyond the limit. `partial` names the flag with which the user could
    allow missing replies, and is empty if they are allowed already.
    """
    found = _sort_replies(requests, replies, unasked)
    lost = {
        request.question
        for request in requests
        if request.id in found.blocked and request.id not in found.usable
    }
    absent = {
        request.question
        for request in requests
        if request.id not in found.usable and request.id not in found.blocked
    }
    # As in a live run, which leaves these out.
    if len(lost - absent) <= MOST_LEFT_OUT * (requests[-1].question + 1 - len(absent)):
        found.usable = found.blocked | found.usable
    missing = [request.id for request in requests if request.id not in found.usable]
    causes = _describe_causes(missing, found.failures)

    problems = _problems_with_replies(task, found)
    if partial:
        problems += _problems_with_gaps(missing, found, causes, partial)
    if problems:
        opening = f"Of the replies to {len(requests)} requests, nothing was scored."
        raise TomTasksError("\n  ".join([opening, *problems]))

    if found.beyond_limit:
        logger.warning(f"{task}: leaving out {found.beyond_limit} replies to questions beyond the limit.")
    if missing:
        logger.warning(
            f"{task}: {len(missing)} of {len(requests)} replies are missing or failed: "
            f"{_first_few(missing)}.{causes}"
        )
    incomplete = {request.question for request in requests if request.id not in found.usable}
    scorable = [request for request in requests if request.question not in incomplete]
    if not scorable:
        raise TomTasksError(f"No question of {task} has its reply, so there is nothing to score.{causes}")
    return {request.id: found.usable[request.id] for request in scorable}


def _sort_replies(
    requests: Sequence[PromptRow], replies: Iterable[ReplyRow], unasked: Collection[str]
) -> SortedReplies:
    by_name: dict[str, PromptRow] = {}
    for asked in requests:
        by_name |= dict.fromkeys(_names_of(asked.id), asked)
    unasked_names = {name for request_id in unasked for name in _names_of(request_id)}

    found = SortedReplies()
    for row in replies:
        name, fingerprint = row.id, row.fingerprint
        if row.from_batch and name not in by_name and name not in unasked_names:
            name, _, fingerprint = name.rpartition("-")  # Our own batch files end each id in the fingerprint.
        request = by_name.get(name)
        if request is None:
            if name in unasked_names:
                found.beyond_limit += 1
            else:
                found.unknown.append(row.id)
        elif fingerprint and fingerprint != request.fingerprint:
            found.other_fingerprint.append(request.id)
        elif not row.reply.is_answer:
            if row.reply.end == "blocked":
                found.blocked[request.id] = row
            found.failures[request.id] = row.reply.failure
        elif request.id not in found.usable:
            found.usable[request.id] = row
        elif row.reply.text != found.usable[request.id].reply.text:
            found.conflicting.append(f"{request.id} ({found.usable[request.id].where}, and {row.where})")
    return found


def _names_of(request_id: str) -> set[str]:
    """A reply names its request by its id, or by the form of that which a batch file allows."""
    ids = {request_id, without_probe(request_id)}
    return ids | set(map(batch.stem, ids))


def _problems_with_replies(task: str, found: SortedReplies) -> list[str]:
    problems = []
    if found.unknown:
        way_out = "Check the task, its data and its options"
        problems.append(_problem(found.unknown, f"not among the questions of {task}", way_out))
    if found.other_fingerprint:
        way_out = "Give the task and the flags that `prompts` got"
        problems.append(_problem(found.other_fingerprint, "written for other prompts or settings", way_out))
    if found.conflicting:
        problems.append(_problem(found.conflicting, "given two different replies", "Keep one of each"))
    models = sorted({row.model for row in found.usable.values() if row.model})
    if len(models) > 1:
        way_out = "Score each model's replies by themselves"
        problems.append(_problem(models, "different models gave them", way_out))
    return problems


def _problems_with_gaps(missing: list[str], found: SortedReplies, causes: str, flag: str) -> list[str]:
    problems = []
    failed = [name for name in missing if name in found.failures]
    if failed:
        retry = f"Mend that and send them again, then add the new file; or score the rest with {flag}"
        problems.append(_problem(failed, "failed, or null", f"{causes.strip()} {retry}"))
    never_sent = [name for name in missing if name not in found.failures]
    # Replies with another fingerprint leave gaps too, but sending them again would not mend that.
    if never_sent and not found.other_fingerprint:
        problems.append(_problem(never_sent, "missing", f"Send them again, or score the rest with {flag}"))
    return problems


def _problem(names: list[str], what: str, way_out: str) -> str:
    return f"{len(names)} {what}: {_first_few(names)}. {way_out}."


def _describe_causes(missing: list[str], failures: dict[str, str]) -> str:
    """Gives a sentence for each of the commonest causes of failure, with a space before it."""
    counts = Counter(failures[name] for name in missing if name in failures)
    commonest = counts.most_common(MAX_CAUSES_SHOWN)
    return "".join(f" The cause for {count}: {cause.rstrip('.')}." for cause, count in commonest)


def _first_few(names: list[str]) -> str:
    shown = ", ".join(f"{name!s:.300}" for name in names[:MAX_NAMES_SHOWN])
    if len(names) > MAX_NAMES_SHOWN:
        return f"{shown} and {len(names) - MAX_NAMES_SHOWN} more"
    return shown
