"""Makes a method's calls: in one batch a round, each greedy one only once, and with a watch on their replies."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tom_tasks.harness.prompts import Prompter
from tom_tasks.metrics.generation import REASONING_BUDGET, is_sampled
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Messages
from tom_tasks.models.client import Client
from tom_tasks.models.soundness import FEW_REPLIES, MOST
from tom_tasks.utils.hashes import digest

Prompt = Question | Messages  # in place of a whole question, {"prompt": text} will do

SENT_FIELDS = ("system", "description", "prompt", "gen_prefix")
LARGER_BUDGET = f"--first_max_gen_toks {REASONING_BUDGET}"


@dataclass(frozen=True)
class Call:
    prompt: Prompt
    generation: dict[str, Any]
    key: str  # equal calls have the same

    @classmethod
    def of(cls, prompt: Prompt, generation: dict[str, Any]) -> "Call":
        words = [prompt.get(field) for field in SENT_FIELDS] if isinstance(prompt, dict) else prompt
        return cls(prompt, generation, digest([json.dumps([words, generation], sort_keys=True)]))

    @property
    def is_question(self) -> bool:
        return isinstance(self.prompt, dict) and "question_id" in self.prompt


@dataclass(eq=False)
class Made:
    """A call that the model has answered. Several questions may share it."""

    call: Call
    request: Request
    reply: Reply


class Caller:
    """It serves one task, under any number of seeds."""

    def __init__(self, client: Client, prompter: Prompter) -> None:
        self._client = client
        self._prompter = prompter
        self._greedy: dict[str, Made] = {}
        self._states: Counter[str] = Counter()  # of the replies to text and messages

    def make(self, calls: Sequence[Call]) -> list[Made]:
        new: dict[int | str, Call] = {}  # a sample by its place, and a greedy call by its key
        for at, call in enumerate(calls):
            if is_sampled(call.generation):
                new[at] = call
            elif call.key not in self._greedy:
                new.setdefault(call.key, call)
        requests = [self._request(number, call) for number, call in enumerate(new.values())]
        made = dict(
            zip(
                new,
                map(Made, new.values(), requests, self._client.answer(requests, may_be_blocked=True)),
                strict=True,
            )
        )
        self._greedy |= {name: one for name, one in made.items() if isinstance(name, str)}
        self._states.update(
            one.reply.state for one in made.values() if one.reply.is_answer and not one.call.is_question
        )
        if self._states.total() >= FEW_REPLIES:
            self.require_replies()
        return [made.get(at) or self._greedy[call.key] for at, call in enumerate(calls)]

    def _request(self, number: int, call: Call) -> Request:
        if isinstance(call.prompt, dict):
            question, context = call.prompt, self._prompter.context(call.prompt)
        else:
            question, context = (
                {"prompt": call.prompt[-1]["content"]},
                self._prompter.context_of_messages(call.prompt),
            )
        return Request(self._prompter.task.terms, context, call.generation, question=question, number=number)

    def require_replies(self) -> None:
        """A method that is given nothing to work with may still earn a plausible score."""
        empty, unfinished, total = self._states["empty"], self._states["unfinished"], self._states.total()
        if empty + unfinished <= MOST * total:
            return
        if unfinished > empty:
            way_out = f"Their budget ran out during reasoning. Raise it, as in {LARGER_BUDGET}."
        else:
            way_out = "The replies are empty. Check the method's prompts, and whether the model needs --apply_chat_template."
        fault = f"{empty + unfinished} of the method's {total} own calls gave it no text. {way_out}"
        raise self._client.stop(self._prompter.name, fault)
