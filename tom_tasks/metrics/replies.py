"""A model's reply, and what happens to it before any rule reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from tom_tasks.metrics.question import Question
from tom_tasks.metrics.reasoning import with_block_shown, without_reasoning

# A question's reply; its replies, if it is asked in several orders; or its options' log-likelihoods.
Response = str | tuple[str | None, ...] | list[float]


class CutOff(str):
    """The text of a reply that used up its budget, as it passes through lm-eval's filters to a scorer."""


@dataclass(frozen=True)
class Reply:
    """What came back for one request."""

    text: str = ""
    end: Literal["done", "cut_off", "refused", "failed"] = "done"
    failure: str = ""  # why it failed, or what the refusal said
    likelihood: Any = None  # the log-likelihood of the continuation, and whether that is the greedy one
    is_prompt_cut: bool = False

    @property
    def has_text(self) -> bool:
        return self.end in ("done", "cut_off")

    @property
    def state(self) -> str:
        """given, empty, unfinished while it still reasoned, or cut_off afterwards."""
        state = reply_state(self.text)
        return "cut_off" if state == "given" and self.end == "cut_off" else state

    @property
    def result(self) -> Any:
        """As lm-eval filters and logs it."""
        if self.likelihood is not None:
            return self.likelihood
        return CutOff(self.text) if self.end == "cut_off" else self.text

    def with_block_shown(self, opened: bool) -> "Reply":
        return replace(self, text=with_block_shown(self.text, opened))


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
    if answer is None:
        return "unfinished"
    return "given" if answer else "empty"


def replies_in(response: Response) -> list[str]:
    replies = response if isinstance(response, tuple) else (response,)
    return [reply for reply in replies if isinstance(reply, str)]


def cut_off_in(response: Response) -> list[int]:
    """Which of a question's replies were cut off. A judgement logs it, since JSON holds only their text."""
    replies = response if isinstance(response, tuple) else (response,)
    return [place for place, reply in enumerate(replies) if isinstance(reply, CutOff)]


def with_cut_off(response: Response, places: list[int]) -> Response:
    """Restores the marks that logging took from a response."""
    if isinstance(response, tuple):
        return tuple(CutOff(reply) if place in places else reply for place, reply in enumerate(response))
    return CutOff(response) if places else response


def response_of(question: Question, output_type: str, results: Sequence[Any]) -> Response:
    """A question's filtered results, live or logged, in the form that a scorer takes."""
    if output_type != "generate_until":
        return [float(result[0]) for result in results]
    # A filter may leave a list of one reply.
    replies = tuple(reply_text(result[:1] if isinstance(result, list) else result) for result in results)
    return replies if question.get("orders") else replies[0]
