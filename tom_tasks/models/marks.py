"""lm-eval's backends and its cache pass on nothing but text, so there a mark carries how a request ended."""

from typing import Any

from tom_tasks.metrics.generation import budget_in
from tom_tasks.metrics.reasoning import END_THINK, FORMS
from tom_tasks.metrics.replies import Reply, reply_text
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend

MARK = "<|tom-tasks:"
CUT_OFF, FAILED = f"{MARK}cut-off|>", f"{MARK}failed|>"


def as_content(reply: Reply) -> str:
    if reply.end == "refused":  # it is the model's own doing, and asking again would not change it
        return ""
    if reply.end == "failed":
        return FAILED + reply.failure
    return reply.text + CUT_OFF if reply.end == "cut_off" else reply.text


def as_reply(backend: Backend, request: Request, content: Any) -> Reply:
    """`content` is what the backend or the cache gave."""
    if not request.is_generative:
        return Reply(likelihood=content)
    if content is None:
        return Reply(end="failed", failure="the reply is null")
    marked = reply_text(content)
    if marked.startswith(FAILED):
        return Reply(end="failed", failure=marked.removeprefix(FAILED))
    text = marked.removesuffix(CUT_OFF)
    # A base model runs on until its budget ends, so only a chat model is cut off by it.
    is_cut_off = backend.chat_template is not None and (
        text != marked or _fills_budget(backend, request, text)
    )
    marker = getattr(backend.model, "think_end_token", None)
    if isinstance(marker, str) and marker not in FORMS:
        text = text.replace(marker, END_THINK)
    return Reply(text, "cut_off" if is_cut_off else "done")


def _fills_budget(backend: Backend, request: Request, text: str) -> bool:
    """A local model does not say so itself. No token is shorter than a byte."""
    budget = budget_in(request.generation)
    return len(text.encode(errors="replace")) >= budget and (backend.count_tokens(text) or 0) >= budget
