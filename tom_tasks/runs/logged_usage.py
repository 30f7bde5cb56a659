"""What a logged question cost: as its run recorded it, or else estimated from its requests and replies."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from tom_tasks.metrics.replies import reply_text
from tom_tasks.metrics.usage import Usage, estimated_tokens

UNKNOWN_USAGE = Usage(calls=None, prompt_tokens=None, reply_tokens=None, estimated=False)


class UsageReader:
    """Reads the samples of one run in turn, and keeps none of their text."""

    def __init__(self) -> None:
        self._first_prompt_hashes: set[int] = set()

    def read(self, logged: dict[str, Any], is_generative: bool) -> Usage:
        if recorded := logged["doc"].get("usage"):
            return Usage(
                calls=_number(recorded.get("calls")),
                prompt_tokens=_number(recorded.get("prompt_tokens")),
                reply_tokens=_number(recorded.get("reply_tokens")),
                estimated=bool(recorded.get("estimated")),
            )
        if not logged.get("arguments") or not logged.get("resps"):
            return UNKNOWN_USAGE
        calls = [*self._first_calls(logged["doc"]), *_logged_calls(logged, is_generative)]
        return Usage(
            calls=len(calls),
            prompt_tokens=sum(estimated_tokens(prompt) for prompt, _ in calls),
            reply_tokens=sum(estimated_tokens(reply) for _, reply in calls),
            estimated=True,
        )

    def _first_calls(self, document: dict[str, Any]) -> list[tuple[str, str]]:
        """An older two-call run logged its first call with every question that shared it, but made it once."""
        call = document.get("first_call")
        if not call or hash(call["prompt"]) in self._first_prompt_hashes:
            return []
        self._first_prompt_hashes.add(hash(call["prompt"]))
        return [(call["prompt"], reply_text(call["reply"]))]


def _logged_calls(logged: dict[str, Any], is_generative: bool) -> list[tuple[str, str]]:
    """Returns a prompt and a reply for each repeat of each request."""
    calls = []
    for request, repeats in zip(logged["arguments"].values(), logged["resps"], strict=False):
        prompt = reply_text(
            request["arg_0"]
        )  # For a chat server, it is a list that holds the messages as JSON.
        if is_generative:
            calls += [(prompt, reply_text(reply)) for reply in repeats]
        else:  # The model reads the option too, and writes nothing.
            calls += [(prompt + request["arg_1"], "")] * len(repeats)
    return calls


def mean_usage(usages: Sequence[Usage]) -> Usage:
    """A mean is unknown if any of its numbers is."""
    return Usage(
        calls=_mean([usage["calls"] for usage in usages]),
        prompt_tokens=_mean([usage["prompt_tokens"] for usage in usages]),
        reply_tokens=_mean([usage["reply_tokens"] for usage in usages]),
        estimated=any(usage["estimated"] for usage in usages),
    )


def _mean(numbers: Sequence[float | None]) -> float | None:
    known = [number for number in numbers if number is not None]
    return fmean(known) if known and len(known) == len(numbers) else None


def _number(recorded: Any) -> float | None:
    return None if recorded is None else float(recorded)
