"""What happens to a reply before any rule reads it."""

import math
from collections.abc import Sequence
from typing import Any

from tom_tasks.metrics.reasoning import without_reasoning


def reply_text(content: Any) -> str:
    """A chat API's content may be null, or a list of parts of which only the text ones are the reply."""
    if isinstance(content, list):
        return "".join(map(reply_text, content))
    if isinstance(content, dict):
        return reply_text(content.get("text")) if content.get("type") == "text" else ""
    return content if isinstance(content, str) else ""


def answer_text(reply: Any) -> str:
    """The reply without its reasoning. A block that never closes leaves nothing."""
    text = reply_text(reply).encode("utf-8", "replace").decode()  # half a character would crash a tokenizer
    return without_reasoning(text) or ""


def reply_state(reply: Any) -> str:
    answer = without_reasoning(reply_text(reply))
    return "unfinished" if answer is None else "given" if answer else "empty"


def likeliest(log_likelihoods: Sequence[float], lengths: Sequence[int] | None = None) -> int | None:
    """The winning choice, the first on a tie. None if the model gave no usable numbers."""
    scores = [value / (lengths[at] if lengths else 1) for at, value in enumerate(log_likelihoods)]
    if any(map(math.isnan, scores)) or max(scores) == -math.inf:
        return None
    return scores.index(max(scores))
