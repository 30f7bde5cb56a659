"""Replies to prompt rows of version 0.1.0, whose fingerprints hold generation settings that have since changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tom_tasks.replay.reply_files import Reply
from tom_tasks.replay.requests import Request

FORMER_BUDGETS = {"tombench": 32, "tombench_cot": 1024}  # by scorer


def former_settings(
    scorer: str, has_given_budget: bool, requests: Sequence[Request], replies: Sequence[Reply]
) -> dict[str, Any]:
    """The generation arguments that these replies were asked under, if they are former ones."""
    told = {reply.id.rpartition("-")[2] if reply.from_batch else reply.fingerprint for reply in replies}
    if scorer not in FORMER_BUDGETS:
        return {}
    budget = {} if has_given_budget else {"max_gen_toks": FORMER_BUDGETS[scorer]}
    # The Chinese tasks kept their stop strings in a chat.
    for former in (budget, budget | {"until": requests[0].stops}):
        if any(replace(request, chat=request.chat | former).fingerprint in told for request in requests):
            return former
    return {}
