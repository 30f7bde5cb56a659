"""Runs a method on one task's questions."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tqdm import tqdm

from tom_tasks.harness.asker import Asker, Prompt
from tom_tasks.harness.budget import under_one_name
from tom_tasks.harness.task import TomTask
from tom_tasks.methods.calls import Call, Caller, Made
from tom_tasks.methods.method import Method, described
from tom_tasks.methods.question import Question, shown_of
from tom_tasks.methods.records import Use
from tom_tasks.methods.rounds import Rounds
from tom_tasks.metrics import question as documents
from tom_tasks.metrics.replies import CutOff, answer_text
from tom_tasks.metrics.voting import winner

MakeCall = Callable[[Call], Awaitable[Made]]


class Reply(str):
    """What `ask` returns. If a method returns it untouched, it is judged as it would be in a plain run."""

    made: Made | None = None


@dataclass
class Attempt:
    """One run of the function: on one order of a question's options, for one sample of a vote."""

    document: documents.Question
    order: int
    sample: int
    uses: list[Use] = field(default_factory=list)
    reply: str = ""
    passed_on: Made | None = None  # the call whose reply the function returned untouched


@dataclass
class Answer:
    replies: list[str]  # one for each of the question's requests in a plain run
    uses: list[Use]
    judged: set[Made]  # the calls whose replies are among `replies` as they came


class MethodRunner:
    def __init__(self, method: Method, task: TomTask, asker: Asker, text_budget: int, vote: int) -> None:
        self.task = task
        self.text_budget = text_budget
        self._method = method
        self._asker = asker
        self._vote = vote
        self._caller = Caller(asker, task)

    def answer(self, questions: list[documents.Question]) -> list[Answer]:
        attempts = [self._attempts_at(question) for question in questions]
        flat = [attempt for orders in attempts for samples in orders for attempt in samples]
        with tqdm(total=len(flat), desc=f"{self.task.config.task}, {self._method.name}") as bar:

            def make(calls: list[Call]) -> list[Made]:
                bar.set_postfix_str(f"waiting for {len(calls)} calls")
                return self._caller.make(calls)

            Rounds(make).run([partial(self._run, attempt, bar) for attempt in flat])
            bar.set_postfix_str("")
        self._caller.require_replies()
        return [self._answer_of(orders) for orders in attempts]

    def _attempts_at(self, question: documents.Question) -> list[list[Attempt]]:
        return [
            [Attempt(document, order, sample) for sample in range(self._vote)]
            for order, document in enumerate(self.task.in_each_order(question))
        ]

    def _answer_of(self, orders: list[list[Attempt]]) -> Answer:
        assert self.task.scorer is not None
        winners = []
        for samples in orders:
            replies = [attempt.reply for attempt in samples]
            winners.append(samples[winner(self.task.scorer, samples[0].document, replies)])
        return Answer(
            replies=[attempt.reply for attempt in winners],
            uses=[use for samples in orders for attempt in samples for use in attempt.uses],
            judged={attempt.passed_on for attempt in winners if attempt.passed_on},
        )

    async def _run(self, attempt: Attempt, bar: tqdm, make: MakeCall) -> None:
        async def ask(prompt: Any, **generation: Any) -> str:
            made = await make(self._call(attempt.document, prompt, generation))
            attempt.uses.append(Use(made, attempt.order, attempt.sample))
            reply = Reply(answer_text(made.reply))
            reply.made = made
            return reply

        try:
            returned = await self._method.function(shown_of(attempt.document), ask)
            attempt.reply = _as_judged(returned)
        except Exception as error:
            fault = f"{self._method.name} failed on {attempt.document['question_id']}. {described(error)}."
            raise MethodError(fault) from error
        attempt.passed_on = returned.made if isinstance(returned, Reply) else None
        bar.update()

    def _call(self, document: documents.Question, given: Any, keywords: dict[str, Any]) -> Call:
        generation = deepcopy(self.task.config.generation_kwargs)
        if "temperature" in keywords:
            generation["do_sample"] = keywords["temperature"] > 0
        prompt: Prompt
        if isinstance(given, Question):
            prompt = document | {"prompt": given.prompt}
        else:
            prompt = {"prompt": str(given)} if isinstance(given, str) else _checked_messages(given)
            generation["max_gen_toks"] = self.text_budget
        return Call.of(prompt, generation | under_one_name(keywords))


class MethodError(Exception):
    """The method's own code failed."""


def _checked_messages(given: Any) -> list[dict[str, str]]:
    def is_message(one: Any) -> bool:
        return isinstance(one, dict) and all(isinstance(one.get(key), str) for key in ("role", "content"))

    if not (isinstance(given, list | tuple) and given and all(map(is_message, given))):
        raise TypeError(
            f"`ask` takes text, a question, or a list of messages with a role and content, and got {given!r:.80}"
        )
    return [dict(message) for message in given]


def _as_judged(returned: Any) -> str:
    if not isinstance(returned, str):
        raise TypeError(f"a method must return its reply as text, and this returned {returned!r:.80}")
    if not isinstance(returned, Reply) or returned.made is None:
        return str(returned)
    if returned.made.state == "unfinished":
        return returned.made.reply
    return CutOff(returned) if returned.made.state == "cut_off" else str(returned)
