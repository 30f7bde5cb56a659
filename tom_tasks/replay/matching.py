"""Gives each request its reply, or says what stands in the way."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from tom_tasks.errors import TomTasksError
from tom_tasks.replay import batch
from tom_tasks.replay.reply_files import Reply
from tom_tasks.replay.requests import Request

logger = logging.getLogger(__name__)
NAMED_AT_MOST, CAUSES_AT_MOST = 10, 5


def match(
    task: str, requests: Sequence[Request], replies: Iterable[Reply], unasked: Collection[str], partial: str
) -> dict[str, Reply]:
    """By request, for the questions that have all their replies.

    `unasked`: the ids of questions beyond the limit. `partial`: how to allow gaps, or empty if they are allowed.
    """
    by_id = {name: request for request in requests for name in (request.id, batch.stem(request.id))}
    beyond = {name for question in unasked for name in (question, batch.stem(question))}
    found: dict[str, Reply] = {}
    failures: dict[str, str] = {}
    unknown, stale, twice, skipped = [], [], [], 0
    for reply in replies:
        name, fingerprint = reply.id, reply.fingerprint
        if reply.from_batch and name not in by_id and name not in beyond:
            name, _, fingerprint = name.rpartition("-")
        if (request := by_id.get(name)) is None:
            skipped += name in beyond
            unknown += [reply.id] * (name not in beyond)
        elif fingerprint not in ("", request.fingerprint):
            stale.append(request.id)
        elif reply.text is None:
            failures[request.id] = reply.failure  # a retry may follow
        elif (first := found.setdefault(request.id, reply)).text != reply.text:
            twice.append(f"{request.id} ({first.where}, and {reply.where})")
    missing = [request.id for request in requests if request.id not in found]
    causes = Counter(failures[name] for name in missing if name in failures)
    why = "".join(
        f" For {count}: {cause.rstrip('.')}." for cause, count in causes.most_common(CAUSES_AT_MOST)
    )
    models = sorted({reply.model for reply in found.values() if reply.model})
    problems = [
        (unknown, f"not among the questions of {task}", "Check the task, its data and its options"),
        (stale, "written for other prompts or settings", "Give the task and the flags that `prompts` got"),
        (twice, "given two different replies", "Keep one of each"),
    ]
    if len(models) > 1:
        problems.append((models, "different models gave them", "Score each model's replies by themselves"))
    if partial:
        retry = f"Mend that and send them again, then add the new file; or score the rest with {partial}"
        problems.append(
            ([name for name in missing if name in failures], "failed, or null", f"{why.strip()} {retry}")
        )
    if partial and not stale:
        never_sent = [name for name in missing if name not in failures]
        problems.append((never_sent, "missing", f"Send them again, or score the rest with {partial}"))
    if told := [f"{len(ids)} {what}: {_some(ids)}. {way_out}." for ids, what, way_out in problems if ids]:
        raise TomTasksError(
            "\n  ".join([f"Of the replies to {len(requests)} requests, nothing was scored.", *told])
        )
    if skipped:
        logger.warning(f"{task}: leaving out {skipped} replies to questions beyond the limit.")
    if missing:
        logger.warning(
            f"{task}: {len(missing)} of {len(requests)} replies are missing or failed: {_some(missing)}.{why}"
        )
    lacking = {request.question for request in requests if request.id not in found}
    if not (
        whole := {request.id: found[request.id] for request in requests if request.question not in lacking}
    ):
        raise TomTasksError(f"No question of {task} has its reply, so there is nothing to score.{why}")
    return whole


def _some(ids: list[str]) -> str:
    rest = len(ids) - NAMED_AT_MOST
    return ", ".join(f"{name!s:.300}" for name in ids[:NAMED_AT_MOST]) + f" and {rest} more" * (rest > 0)
