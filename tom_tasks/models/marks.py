"""lm-eval's backends and its cache pass on nothing but text, so there a mark carries how a request ended."""

from dataclasses import replace
from typing import Any

from tom_tasks.metrics.generation import budget_in
from tom_tasks.metrics.reasoning import END_THINK, FORMS
from tom_tasks.metrics.replies import Reply, reply_text
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend

CUT_OFF, FAILED = "<|tom-tasks:cut-off|>", "<|tom-tasks:failed|>"


class _Content(str):
    """It brings its whole reply through a backend that hands it on untouched."""

    reply: Reply


def as_content(reply: Reply) -> str:
    if reply.is_answer:
        content = _Content(reply.text + CUT_OFF if reply.end == "cut_off" else reply.text)
    else:
        content = _Content(FAILED + reply.failure)
    content.reply = reply
    return content


def reply_in(content: Any) -> Reply:
    if isinstance(content, _Content):
        return content.reply
    if content is None:
        return Reply(end="failed", failure="the reply is null")
    text = reply_text(content)
    if text.startswith(FAILED):
        return Reply(end="failed", failure=text.removeprefix(FAILED))
    return Reply(text.removesuffix(CUT_OFF), "cut_off" if text.endswith(CUT_OFF) else "unknown")


def as_received(request: Request, content: Any) -> Reply:
    """`content` is what the backend or the store gave."""
    if isinstance(content, Reply):
        return content
    if request.is_generative or content is None or isinstance(content, str):
        return reply_in(content)
    return Reply(likelihood=tuple(content))


def as_read(backend: Backend, request: Request, reply: Reply) -> Reply:
    """With what we can tell of how it ended, and with our marker for the end of its reasoning."""
    if not (request.is_generative and reply.is_answer):
        return reply
    text, end, marker = reply.text, reply.end, getattr(backend.model, "think_end_token", None)
    if backend.chat_template is None:  # a base model runs on until its budget or a stop string ends it
        end = "unknown"
    elif end == "unknown" and (tokens := backend.count_tokens(text)) is not None:
        budget = budget_in(request.generation)
        if tokens >= budget:
            end = "cut_off"
        elif tokens < budget / 2 and marker is None:  # the text may have fewer tokens than the model wrote
            end = "done"
    if isinstance(marker, str) and marker not in FORMS:
        text = text.replace(marker, END_THINK)
    return replace(reply, text=text, end=end)
