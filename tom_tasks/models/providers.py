"""What a provider's response says: a reply, or why there is none.

It reads OpenAI's completions, chat completions and Responses, and Anthropic's messages.
"""

import json
import re
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from tom_tasks.metrics.reasoning import THINK
from tom_tasks.metrics.replies import Reply, reply_text

ENDED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "tool_use", "completed")
BUDGET_SPENT = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
BROKEN_OFF = ("abort", "aborted", "error", "cancelled", "failed", "timeout", "insufficient_system_resource")
FILTERED = ("content_filter", "safety", "recitation")
# How providers word an error that a request's own content or length causes, and one that will pass.
NEVER_ANSWERED = re.compile(
    r"content.?(?:filter|policy|management|moderation)|usage polic|invalid.prompt|inappropriate content"
    r"|context.?(?:length|window|size)|maximum (?:context|model length)|prompt is too long|input is too long",
    re.IGNORECASE,
)
WILL_PASS = re.compile(r"\bstatus (?:429|5\d\d)\b|rate.?limit|overloaded", re.IGNORECASE)
ABOUT_CREDENTIALS = (401, 407)  # the message may quote the key
MAX_MESSAGE = 300  # characters
REFUSAL = Reply(end="refused")
Count = TypeVar("Count", int, float)
# Anthropic counts a cached prompt apart.
USAGE_FIELDS = {
    "prompt_tokens": [
        "prompt_tokens",
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ],
    "reply_tokens": ["completion_tokens", "output_tokens"],
}


def failed(cause: Any) -> Reply:
    """`cause` is our words, or the provider's error object."""
    is_blocked = NEVER_ANSWERED.search(str(cause)) and not WILL_PASS.search(str(cause))
    return Reply(end="blocked" if is_blocked else "failed", failure=_message_in(cause))


def refused_request(status: int, body: Any) -> Reply:
    """For a response whose HTTP status is an error."""
    with suppress(ValueError, TypeError):
        body = json.loads(body)
    message = "the credentials were not accepted" if status in ABOUT_CREDENTIALS else _message_in(body)
    return replace(failed(f"status {status}: {body}"), failure=f"status {status}: {message or 'no message'}")


def _message_in(cause: Any) -> str:
    while isinstance(cause, dict):
        inner = cause.get("error") or cause.get("message") or cause.get("code")
        if not inner:
            break
        cause = inner
    # A cut inside a word could leave part of a key, which we would not know.
    return textwrap.shorten(str(cause or ""), MAX_MESSAGE, break_on_hyphens=False)


def reply_of(content: Any, finish_reason: Any = None) -> Reply:
    reason = str(finish_reason or "").strip().lower()
    text = reply_text(content).encode("utf-8", "replace").decode()  # a cut may leave half a character
    if reason in BUDGET_SPENT:
        # With nothing to show for its budget, it was spent on reasoning that the server keeps to itself.
        return Reply(text if text.strip() else THINK, "cut_off")
    if reason in BROKEN_OFF:
        return failed(f"the server broke it off (finish_reason {reason})")
    if reason in FILTERED:
        return failed(f"the provider's content filter stopped it (finish_reason {reason})")
    if reason == "refusal":
        return REFUSAL
    if content is None:
        return failed("the reply is null")
    return Reply(text, "done" if reason in ENDED else "unknown")


def replies_in_body(body: dict[str, Any]) -> list[Reply]:
    """One for each of its choices. The usage of several cannot be told apart."""
    replies = _bare_replies(body)
    told: dict[str, Any] = {"served_by": str(body.get("model") or "")}
    if len(replies) == 1 and isinstance(usage := body.get("usage"), dict):
        for field, names in USAGE_FIELDS.items():
            told[field] = sum(usage[name] for name in names_in(usage, names) if isinstance(usage[name], int))
        if isinstance(total := usage.get("total_tokens"), int):
            told["reply_tokens"] = with_reasoning(told["prompt_tokens"], told["reply_tokens"], total)
    return [replace(reply, **told) for reply in replies]


def with_reasoning(prompt_tokens: Count, reply_tokens: Count, total_tokens: Count) -> Count:
    """Some servers leave hidden reasoning out of the reply's tokens, and count it only in the total."""
    return max(reply_tokens, total_tokens - prompt_tokens) if prompt_tokens else reply_tokens


def names_in(usage: Mapping[str, Any], names: list[str]) -> list[str]:
    """The first name is OpenAI's, and stands for the sum of the others."""
    return names[:1] if names[0] in usage else [name for name in names[1:] if name in usage]


def _bare_replies(body: dict[str, Any]) -> list[Reply]:
    if body.get("choices"):
        return [_of_choice(choice) for choice in sorted(body["choices"], key=lambda c: c.get("index") or 0)]
    if body.get("error"):
        return [failed(body["error"])]
    if "output" in body:
        return [_of_response(body)]
    if "content" in body:
        calls = [json.dumps(part["input"]) for part in body["content"] if part.get("type") == "tool_use"]
        parts = [{"type": "text", **part} for part in body["content"]]
        return [reply_of(_with_calls(parts, calls), body.get("stop_reason"))]
    return [failed(body.get("message") or "the response holds no reply")]


def _of_choice(choice: dict[str, Any]) -> Reply:
    reason = choice.get("finish_reason")
    if not isinstance(message := choice.get("message"), dict):
        return reply_of(choice.get("text"), reason)
    if message.get("refusal"):
        return REFUSAL
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
    content = _with_calls(message.get("content"), calls)
    if not content and (message.get("reasoning_content") or message.get("reasoning")):
        content = THINK  # it never came out of its reasoning
    return reply_of(content, reason)


def _of_response(body: dict[str, Any]) -> Reply:
    parts = [part for item in body["output"] if item.get("type") == "message" for part in item["content"]]
    if any(part.get("type") == "refusal" for part in parts):
        return REFUSAL
    calls = [item["arguments"] for item in body["output"] if item.get("type") == "function_call"]
    reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    return reply_of(_with_calls(parts or None, calls), reason)


def _with_calls(content: Any, arguments: list[str]) -> Any:
    """A model that is made to call a tool gives its answer as the call's arguments."""
    return "\n".join([reply_text(content), *arguments]).strip() if arguments else content
