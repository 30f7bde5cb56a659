"""What happens to a reply before any rule reads it."""

from typing import Any

from tom_tasks.metrics.reasoning import without_reasoning


class CutOff(str):
    """A reply that is known to have used up its budget."""


def reply_text(content: Any) -> str:
    """A chat API's content may be null, or a list of parts of which only the text ones are the reply."""
    if isinstance(content, list):
        return "".join(map(reply_text, content))
    if isinstance(content, dict):
        return reply_text(content.get("text")) if content.get("type") in ("text", "output_text") else ""
    return content if isinstance(content, str) else ""


def answer_text(reply: Any) -> str:
    """The reply without its reasoning. A block that never closes leaves nothing."""
    text = reply_text(reply).encode("utf-8", "replace").decode()  # half a character would crash a tokenizer
    return without_reasoning(text) or ""


def reply_state(reply: Any) -> str:
    answer = without_reasoning(reply_text(reply))
    return "unfinished" if answer is None else "given" if answer else "empty"


def cut_off_in(response: Any) -> list[int]:
    """Which of a question's replies were cut off. A judgement logs it, since JSON holds only their text."""
    replies = response if isinstance(response, tuple) else (response,)
    return [at for at, reply in enumerate(replies) if isinstance(reply, CutOff)]


def with_cut_off(response: Any, places: list[int]) -> Any:
    """Undoes what logging did to a response."""
    if isinstance(response, tuple):
        return tuple(CutOff(reply) if at in places else reply for at, reply in enumerate(response))
    return CutOff(response) if places else response


def response_of(output_type: str, results: list[Any], several: bool = False) -> Any:
    """A document's filtered responses, live or logged, as a judge takes them."""
    if output_type == "generate_until":  # a filter may leave a list of one reply
        replies = tuple(reply_text(result[:1] if isinstance(result, list) else result) for result in results)
        return replies if several else replies[0]
    return [float(result[0]) for result in results]
