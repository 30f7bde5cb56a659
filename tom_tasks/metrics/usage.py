"""What a question cost. A logged question has it under `usage`, where a method or a file of replies told us."""

import math
from typing import TypedDict

BYTES_A_TOKEN = 4


class Usage(TypedDict):
    """A call that several questions share is divided among them. None stands for a number that is unknown."""

    calls: float | None
    prompt_tokens: float | None
    reply_tokens: float | None
    estimated: bool


def estimated_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_A_TOKEN)
