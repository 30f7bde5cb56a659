"""Keeps a backend from changing our generation requests, and from hiding how their replies ended.

This holds only while our own requests are sent, so the other tasks of a sweep are untouched.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.harness import internals
from tom_tasks.harness.backend import Backend
from tom_tasks.harness.budget import budget_in
from tom_tasks.harness.providers import Outcome, outcomes_in
from tom_tasks.metrics.reasoning import END_THINK, FORMS
from tom_tasks.metrics.replies import CutOff, reply_text

# lm-eval and its cache pass on nothing but text, so these marks carry how a request ended.
MARK = "<|tom-tasks:"
CUT_OFF, FAILED = f"{MARK}cut-off|>", f"{MARK}failed|>"


@contextmanager
def unaltered(backend: Backend) -> Iterator[None]:
    model = backend.model
    with ExitStack() as stack:
        stack.enter_context(internals.reasoning_kept(model, END_THINK))
        if backend.is_a("HFLM") and getattr(model.model, "generation_config", None):
            # transformers lets the model's own setting beat the budget that `hf` passes.
            stack.enter_context(internals.replaced(model.model.generation_config, "max_new_tokens", None))
        if backend.is_a("TemplateAPI"):
            stack.enter_context(
                internals.responses_parsed_by(model, partial(_replies_in, backend.takes_messages))
            )
        if backend.is_a("OpenAIChatCompletion") and not backend.has_fixed_temperature:
            stack.enter_context(internals.sampling_kept(model))
        yield


def failure_in(content: Any) -> str:
    """Why the request failed, or nothing if it did not."""
    if content is None:
        return "the reply is null"
    if isinstance(content, str) and content.startswith(FAILED):
        return content.removeprefix(FAILED)
    return ""


def as_reply(backend: Backend, request: Instance, content: Any) -> str:
    """The text without our mark, as a `CutOff` if it used up its budget."""
    marked = reply_text(content)
    text = marked.removesuffix(CUT_OFF)
    # A base model runs on until its budget ends, so only a chat model is cut off by it.
    is_chat = backend.chat_template is not None
    is_cut_off = is_chat and (text != marked or backend.fills(text, budget_in(request.args[1])))
    marker = getattr(backend.model, "think_end_token", None)
    if isinstance(marker, str) and marker not in FORMS:
        text = text.replace(marker, END_THINK)
    return CutOff(text) if is_cut_off else text


def _replies_in(is_chat: bool, outputs: Any, **_: Any) -> list[str]:
    """A chat request has one reply. The choices of a completions request are those of a batch of prompts."""
    replies: list[str] = []
    for body in outputs if isinstance(outputs, list) else [outputs]:
        outcomes = outcomes_in(body)
        replies += map(_marked_text, outcomes[:1] if is_chat else outcomes)
    return replies


def _marked_text(outcome: Outcome) -> str:
    if outcome.is_refusal:  # it is the model's own, and asking again would not change it
        return ""
    if outcome.text is None:
        return FAILED + outcome.failure
    return outcome.text + CUT_OFF if isinstance(outcome.text, CutOff) else outcome.text
