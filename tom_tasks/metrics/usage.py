"""What a question cost. A logged question has it under `usage`, where a server, a method or a file told us."""

import math
from collections.abc import Sequence
from typing import TypedDict

from tom_tasks.metrics.replies import Reply

BYTES_A_TOKEN = 4


class Usage(TypedDict):
    """A call that several questions share is divided among them. None stands for a number that is unknown."""

    calls: float | None
    prompt_tokens: float | None
    reply_tokens: float | None
    estimated: bool


def reported_usage(replies: Sequence[Reply]) -> Usage | None:
    """That of one question's replies, if a server reported it for each."""
    if not all(reply.prompt_tokens for reply in replies):
        return None
    return Usage(
        calls=len(replies),
        prompt_tokens=sum(reply.prompt_tokens for reply in replies),
        reply_tokens=sum(reply.reply_tokens for reply in replies),
        estimated=False,
    )


def estimated_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_A_TOKEN)
