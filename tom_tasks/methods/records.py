"""What is logged of a method's calls: each one with its question, and what they cost."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from tom_tasks.methods.calls import Made
from tom_tasks.metrics.usage import Usage, estimated_tokens
from tom_tasks.models.backend import Backend


class Use(NamedTuple):
    """One `ask` of a method."""

    made: Made
    order: int  # of the question's options
    sample: int  # of a vote


def logged_fields(uses_by_question: Sequence[list[Use]], backend: Backend) -> list[dict[str, Any]]:
    """Each question's `calls` and `usage`."""
    is_estimated = backend.count_tokens("") is None
    sharers = Counter(use.made for uses in uses_by_question for use in uses)

    @cache
    def tokens(text: str) -> int:
        return estimated_tokens(text) if is_estimated else backend.count_tokens(text) or 0

    def usage_of(uses: list[Use]) -> Usage:
        made = [use.made for use in uses]
        is_reported = all(one.reply.prompt_tokens for one in made)
        prompts = (one.reply.prompt_tokens or tokens(_text_of(one.request.prompt)) for one in made)
        replies = (one.reply.reply_tokens or tokens(one.reply.text) for one in made)
        return Usage(
            calls=sum(1 / sharers[one] for one in made),
            prompt_tokens=sum(count / sharers[one] for one, count in zip(made, prompts, strict=True)),
            reply_tokens=sum(count / sharers[one] for one, count in zip(made, replies, strict=True)),
            estimated=is_estimated and not (made and is_reported),
        )

    return [{"calls": list(map(_as_logged, uses)), "usage": usage_of(uses)} for uses in uses_by_question]


def _text_of(context: Any) -> str:
    """A chat API's context wraps its messages, as JSON."""
    return getattr(context, "prompt", context)


def _as_logged(use: Use) -> dict[str, Any]:
    prompt = use.made.call.prompt
    return {
        "prompt": prompt["prompt"] if isinstance(prompt, dict) else prompt,
        "reply": use.made.reply.text,
        "state": use.made.reply.state,
        "order": use.order,
        "sample": use.sample,
    }
