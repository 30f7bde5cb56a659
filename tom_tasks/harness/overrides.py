"""Keeps lm-eval's backends from changing our requests, and from hiding how a reply ended.

Each override holds only while our own generation requests are sent, so other tasks of a sweep are untouched.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from tom_tasks.harness.backend import Backend
from tom_tasks.harness.preflight import FIXED_TEMPERATURE
from tom_tasks.harness.providers import Outcome, outcomes_in
from tom_tasks.metrics.reasoning import END_THINK
from tom_tasks.metrics.replies import CutOff

# lm-eval and its cache pass on nothing but text, so these carry how a request ended.
CUT_OFF, FAILED = "<|tom-tasks:cut-off|>", "<|tom-tasks:failed|>"
KNOWN_PARSERS = ("lm_eval.models.openai_completions", "lm_eval.models.anthropic_llms")


@contextmanager
def faithful(backend: Backend) -> Iterator[None]:
    model = backend.model
    with ExitStack() as stack:

        def override(name: str, value: Any, owner: Any = model) -> None:
            stack.enter_context(replaced(owner, name, value))

        # With this set, a backend removes finished reasoning and hands over unfinished reasoning as the answer.
        if (marker := getattr(model, "think_end_token", None)) is not None:
            override("think_end_token", None)
            if isinstance(marker, int):
                override("tok_decode", partial(_with_marker_shown, model.tok_decode, marker))
        # `generate` lets this beat the budget that `hf` passes.
        if backend.is_a("HFLM") and (settings := getattr(model.model, "generation_config", None)):
            override("max_new_tokens", None, settings)
        if backend.is_a("TemplateAPI") and model.parse_generations.__module__ in KNOWN_PARSERS:
            override("parse_generations", partial(_replies_in, backend.takes_messages))
        # This backend takes any name with a 5 in it, such as gpt-3.5-turbo, for a reasoning model's.
        if backend.is_a("OpenAIChatCompletion") and not FIXED_TEMPERATURE.search(model.model):
            override("_create_payload", partial(_with_sampling_kept, model._create_payload))
        yield


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    own = vars(owner).copy()
    setattr(owner, name, value)
    try:
        yield
    finally:
        if name in own:
            setattr(owner, name, own[name])
        else:
            delattr(owner, name)


def _with_marker_shown(decode: Any, marker: int, tokens: Any, **arguments: Any) -> str:
    """Decoding drops a special token."""
    if not isinstance(tokens, list) or marker not in tokens:
        return decode(tokens, **arguments)
    after = len(tokens) - tokens[::-1].index(marker)
    return decode(tokens[: after - 1], **arguments) + END_THINK + decode(tokens[after:], **arguments)


def _replies_in(is_chat: bool, outputs: Any, **_: Any) -> list[str]:
    """A chat request has one reply. The choices of a completions request are those of a batch of prompts."""
    replies: list[str] = []
    for body in outputs if isinstance(outputs, list) else [outputs]:
        outcomes = outcomes_in(body)
        replies += map(_as_text, outcomes[:1] if is_chat else outcomes)
    return replies


def _as_text(outcome: Outcome) -> str:
    if outcome.is_refusal:  # it is the model's own, and asking again would not change it
        return ""
    if outcome.text is None:
        return FAILED + outcome.failure
    return outcome.text + CUT_OFF if isinstance(outcome.text, CutOff) else outcome.text


def _with_sampling_kept(create: Any, *args: Any, gen_kwargs: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    asked = {"temperature": gen_kwargs.get("temperature", 0), "stop": gen_kwargs.get("until")}
    payload = create(*args, gen_kwargs=gen_kwargs, **kwargs)
    return payload if "stop" in payload else payload | asked
