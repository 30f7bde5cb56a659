"""A model's reply, and what happens to it before any rule reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from tom_tasks.metrics.open_blocks import opens_block
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.reasoning import answer_in, with_block_shown, without_reasoning

# A question's reply; its replies, if it is asked in several orders; or its options' log-likelihoods.
Response = str | tuple[str | None, ...] | list[float]


class CutOff(str):
    """The text of a reply that used up its budget, as it passes through lm-eval's filters to a scorer."""


class Finished(str):
    """The text of a reply that a chat model ended by itself, by the backend's word."""


ENDS = {"cut_off": CutOff, "finished": Finished}  # by the field of a judgement that logs them


@dataclass(frozen=True)
class Reply:
    """What came back for one request."""

    text: str = ""
    # A refusal is the model's own. A provider will never answer a blocked request, but may answer a failed one.
    end: Literal["done", "cut_off", "unknown", "refused", "blocked", "failed"] = "unknown"
    failure: str = ""
    likelihood: Any = None  # the log-likelihood of the continuation, and whether that is the greedy one
    is_prompt_cut: bool = False
    # These are what a server reported, or else 0 and empty.
    prompt_tokens: int = 0
    reply_tokens: int = 0
    served_by: str = ""

    @property
    def is_answer(self) -> bool:
        return self.end not in ("blocked", "failed")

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
        return {"cut_off": CutOff, "done": Finished}.get(self.end, str)(self.text)


def with_blocks_shown(prompts: Sequence[Any], replies: Sequence[Reply], server_opens: bool) -> list[Reply]:
    """Marks each reply that began inside a reasoning block, so that it alone shows whether it is unfinished.

    `server_opens` is our guess that a template which we cannot see opened one. It does not hold for a reply that
    is known to have ended by itself.
    """
    shown = []
    for prompt, reply in zip(prompts, replies, strict=True):
        is_opened = (isinstance(prompt, str) and opens_block(prompt)) or (
            server_opens and reply.end != "done"
        )
        shown.append(replace(reply, text=with_block_shown(reply.text, is_opened)))
    return shown


def reply_text(content: Any) -> str:
    """A chat API's content may be null, or a list of parts of which only the text ones are the reply."""
    if isinstance(content, list):
        return "".join(map(reply_text, content))
    if isinstance(content, dict):
        return reply_text(content.get("text")) if content.get("type") in ("text", "output_text") else ""
    return content if isinstance(content, str) else ""


def answer_text(reply: Any) -> str:
    return answer_in(reply_text(reply))


def reply_state(reply: Any) -> str:
    answer = without_reasoning(reply_text(reply))
    if answer is None:
        return "unfinished"
    return "given" if answer else "empty"


def replies_in(response: Response) -> list[str]:
    replies = response if isinstance(response, tuple) else (response,)
    return [reply for reply in replies if isinstance(reply, str)]


def ends_of(response: Response) -> dict[str, list[int]]:
    """Which of a question's replies are known to have ended how. A judgement logs it, since JSON holds only text."""
    replies = response if isinstance(response, tuple) else (response,)
    places = {
        end: [at for at, reply in enumerate(replies) if isinstance(reply, kind)] for end, kind in ENDS.items()
    }
    return {end: own for end, own in places.items() if own}


def with_ends(response: Response, judgement: Mapping[str, Any]) -> Response:
    """Restores what logging took from a response."""
    kinds = {at: kind for end, kind in ENDS.items() for at in judgement.get(end, ())}
    if isinstance(response, tuple):
        return tuple(kinds[at](reply) if at in kinds else reply for at, reply in enumerate(response))
    return kinds[0](response) if kinds else response


def response_of(question: Question, output_type: str, results: Sequence[Any]) -> Response:
    """A question's filtered results, live or logged, in the form that a scorer takes."""
    if output_type != "generate_until":
        return [float(result[0]) for result in results]
    # A filter may leave a list of one reply.
    replies = tuple(reply_text(result[:1] if isinstance(result, list) else result) for result in results)
    return replies if question.get("orders") else replies[0]
