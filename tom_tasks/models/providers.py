"""What a provider's response says: a reply, or why there is none.

It reads OpenAI's completions, chat completions and Responses, and Anthropic's messages.
"""

import json
from dataclasses import replace
from typing import Any

from tom_tasks.metrics.reasoning import THINK
from tom_tasks.metrics.replies import Reply, reply_text

BUDGET_SPENT = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
BROKEN_OFF = ("abort", "aborted", "error", "cancelled", "failed", "timeout", "insufficient_system_resource")
FILTERED = ("content_filter", "safety", "recitation")
MAX_MESSAGE = 300  # characters


def failed(cause: Any) -> Reply:
    """`cause` is our words, or the provider's error object."""
    while isinstance(cause, dict):
        inner = cause.get("error") or cause.get("message") or cause.get("code")
        if not inner:
            break
        cause = inner
    return Reply(end="failed", failure=" ".join(str(cause).split())[:MAX_MESSAGE])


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
        return _refusal(text)
    return failed("the reply is null") if content is None else Reply(text)


def replies_in_body(body: dict[str, Any]) -> list[Reply]:
    """One for each of its choices."""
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
        return _refusal(message["refusal"])
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
    content = _with_calls(message.get("content"), calls)
    if not content and (message.get("reasoning_content") or message.get("reasoning")):
        content = THINK  # it never came out of its reasoning
    return reply_of(content, reason)


def _of_response(body: dict[str, Any]) -> Reply:
    parts = [part for item in body["output"] if item.get("type") == "message" for part in item["content"]]
    if refusals := [part["refusal"] for part in parts if part.get("type") == "refusal"]:
        return _refusal(refusals[0])
    calls = [item["arguments"] for item in body["output"] if item.get("type") == "function_call"]
    reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    return reply_of(_with_calls(parts or None, calls), reason)


def _with_calls(content: Any, arguments: list[str]) -> Any:
    """A model that is made to call a tool gives its answer as the call's arguments."""
    return "\n".join([reply_text(content), *arguments]).strip() if arguments else content


def _refusal(words: str) -> Reply:
    return replace(failed(f"the model gave a refusal: {words}".rstrip(": ")), end="refused")
