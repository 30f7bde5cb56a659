"""Replies to prompt rows of version 0.1.0, whose fingerprints hold a reply budget that has since been raised."""

from collections.abc import Sequence
from dataclasses import replace

from tom_tasks.outside.reply_files import Reply
from tom_tasks.outside.requests import Request

FORMER_BUDGETS = {"tombench": 32, "tombench_cot": 1024}  # by scorer


def former_budget(scorer: str, requests: Sequence[Request], replies: Sequence[Reply]) -> int | None:
    """The budget that these replies were asked under, if it is a former one."""
    if (budget := FORMER_BUDGETS.get(scorer)) is None:
        return None
    told = {reply.id.rpartition("-")[2] if reply.from_batch else reply.fingerprint for reply in replies}
    former = (replace(request, chat=request.chat | {"max_gen_toks": budget}) for request in requests)
    return budget if any(request.fingerprint in told for request in former) else None
