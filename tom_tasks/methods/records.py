"""What is logged of a method's calls: each one with its question, and what they cost."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from tom_tasks.harness.backend import Backend
from tom_tasks.methods.calls import Made
from tom_tasks.metrics.usage import Usage, estimated_tokens


class Use(NamedTuple):
    """One `ask` of a method."""

    made: Made
    order: int  # of the question's options
    sample: int  # of a vote


def logged_fields(uses_by_question: Sequence[list[Use]], backend: Backend) -> list[dict[str, Any]]:
    """Each question's `calls` and `usage`."""
    # A server applies a template of its own, and may keep the model's reasoning to itself.
    can_count = (
        backend.is_a("TemplateLM") and not backend.is_a("TemplateAPI") and backend.tokenizer is not None
    )
    sharers = Counter(use.made for uses in uses_by_question for use in uses)

    @cache
    def tokens(text: str) -> int:
        if can_count:
            return len(backend.model.tok_encode(text, add_special_tokens=False))
        return estimated_tokens(text)

    def usage_of(uses: list[Use]) -> Usage:
        return Usage(
            calls=sum(1 / sharers[use.made] for use in uses),
            prompt_tokens=sum(tokens(use.made.context) / sharers[use.made] for use in uses),
            reply_tokens=sum(tokens(use.made.reply) / sharers[use.made] for use in uses),
            estimated=not can_count,
        )

    return [{"calls": list(map(_as_logged, uses)), "usage": usage_of(uses)} for uses in uses_by_question]


def _as_logged(use: Use) -> dict[str, Any]:
    prompt = use.made.call.prompt
    return {
        "prompt": prompt["prompt"] if isinstance(prompt, dict) else prompt,
        "reply": use.made.reply,
        "state": use.made.state,
        "order": use.order,
        "sample": use.sample,
    }
