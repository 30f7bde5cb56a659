"""What happens to a reply before any rule reads it."""

import math
from collections.abc import Sequence
from typing import Any

THINK_START, THINK_END = "<think>", "</think>"


def answer_text(reply: Any) -> str:
    """The reply without its reasoning block. A block that never closes leaves nothing."""
    text = reply if isinstance(reply, str) else ""
    text = text.encode("utf-8", "replace").decode()  # half a character would crash a tokenizer
    text = text.rpartition(THINK_END)[2].strip()
    return "" if text.startswith(THINK_START) else text


def reply_state(reply: Any) -> str:
    if answer_text(reply):
        return "given"
    ran_out = isinstance(reply, str) and THINK_START in reply.rpartition(THINK_END)[2]
    return "unfinished" if ran_out else "empty"


def likeliest(log_likelihoods: Sequence[float], lengths: Sequence[int] | None = None) -> int | None:
    """The winning choice, the first on a tie. None if the model gave no usable numbers."""
    scores = [value / (lengths[at] if lengths else 1) for at, value in enumerate(log_likelihoods)]
    if any(map(math.isnan, scores)) or max(scores) == -math.inf:
        return None
    return scores.index(max(scores))
