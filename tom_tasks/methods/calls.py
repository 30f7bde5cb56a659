"""Makes a method's calls: in one batch a round, each greedy one only once, and with a watch on their replies."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tom_tasks.harness.asker import Asker, Prompt
from tom_tasks.harness.budget import REASONING_BUDGET
from tom_tasks.harness.soundness import FEW_REPLIES, MOST
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.replies import CutOff, reply_state
from tom_tasks.metrics.settings import is_sampled
from tom_tasks.utils.hashes import digest

LARGER_BUDGET = f"--first_max_gen_toks {REASONING_BUDGET}"


@dataclass(frozen=True)
class Call:
    prompt: Prompt
    generation: dict[str, Any]
    key: str  # equal calls have the same

    @classmethod
    def of(cls, prompt: Prompt, generation: dict[str, Any]) -> "Call":
        words = [prompt.get("system"), prompt["prompt"]] if isinstance(prompt, dict) else prompt
        return cls(prompt, generation, digest([json.dumps([words, generation], sort_keys=True)]))

    @property
    def is_question(self) -> bool:
        return isinstance(self.prompt, dict) and "question_id" in self.prompt


@dataclass(eq=False)
class Made:
    """A call that the model has answered. Several questions may share it."""

    call: Call
    context: str  # the prompt as the backend got it
    reply: str
    is_prompt_cut: bool

    @property
    def state(self) -> str:
        state = reply_state(self.reply)
        return "cut_off" if state == "given" and isinstance(self.reply, CutOff) else state


class Caller:
    """It serves one task, under any number of seeds."""

    def __init__(self, asker: Asker, task: TomTask) -> None:
        self._asker = asker
        self._task = task
        self._greedy: dict[str, Made] = {}
        self._states: Counter[str] = Counter()  # of the replies to text and messages

    def make(self, calls: Sequence[Call]) -> list[Made]:
        new: dict[int | str, Call] = {}  # a sample by its place, and a greedy call by its key
        for at, call in enumerate(calls):
            if is_sampled(call.generation):
                new[at] = call
            elif call.key not in self._greedy:
                new.setdefault(call.key, call)
        answers = self._asker.call(self._task, [(call.prompt, call.generation) for call in new.values()])
        made = {name: Made(new[name], *answer) for name, answer in zip(new, answers, strict=True)}
        self._greedy |= {name: one for name, one in made.items() if isinstance(name, str)}
        self._states.update(one.state for one in made.values() if not one.call.is_question)
        if self._states.total() >= FEW_REPLIES:
            self.require_replies()
        return [made.get(at) or self._greedy[call.key] for at, call in enumerate(calls)]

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
        raise self._asker.sender.stop(self._task, fault)
