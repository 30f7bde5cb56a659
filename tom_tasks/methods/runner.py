"""Runs a method on one task's questions."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tqdm import tqdm

from tom_tasks.harness.prompts import Prompter
from tom_tasks.methods.calls import Call, Caller, Made, Prompt
from tom_tasks.methods.method import Method, described
from tom_tasks.methods.question import Question, shown_of
from tom_tasks.methods.records import Use
from tom_tasks.methods.rounds import Rounds
from tom_tasks.metrics import question as documents
from tom_tasks.metrics.generation import under_one_name
from tom_tasks.metrics.replies import Reply, answer_text
from tom_tasks.metrics.voting import winner
from tom_tasks.models.client import Client

MakeCall = Callable[[Call], Awaitable[Made]]


class Said(str):
    """What `ask` returns. If a method returns it untouched, it is judged as it would be in a plain run."""

    made: Made | None = None


@dataclass
class Attempt:
    """One run of the function: on one order of a question's options, for one sample of a vote."""

    document: documents.Question
    worded: documents.Question  # as the task's YAML words it
    order: int
    sample: int
    uses: list[Use] = field(default_factory=list)
    reply: Reply = field(default_factory=Reply)
    passed_on: Made | None = None  # the call whose reply the function returned untouched


@dataclass
class Answer:
    replies: list[Reply]  # one for each of the question's requests in a plain run
    uses: list[Use]
    judged: set[Made]  # the calls whose replies are among `replies` as they came


class MethodRunner:
    def __init__(
        self, method: Method, prompter: Prompter, client: Client, text_budget: int | None, vote: int
    ) -> None:
        """It can be run under several seeds. `text_budget` is the user's, for the method's own prompts."""
        self.method, self.prompter, self.client, self.vote = method, prompter, client, vote
        budget = (
            text_budget or prompter.task.terms.given_budget or client.backend.budget_for(method.text_budget)
        )
        self.text_budget = budget
        if text_budget:
            client.backend.require_fit(prompter.name, prompter.generation | {"max_gen_toks": budget})
        self._caller = Caller(client, prompter)

    def answer(self, questions: list[documents.Question]) -> list[Answer]:
        attempts = [self._attempts_at(question) for question in questions]
        flat = [attempt for orders in attempts for samples in orders for attempt in samples]
        with tqdm(total=len(flat), desc=f"{self.prompter.name}, {self.method.name}") as bar:

            def make(calls: list[Call]) -> list[Made]:
                bar.set_postfix_str(f"waiting for {len(calls)} calls")
                return self._caller.make(calls)

            Rounds(make).run([partial(self._run, attempt, bar) for attempt in flat])
            bar.set_postfix_str("")
        self._caller.require_replies()
        return [self._answer_of(orders) for orders in attempts]

    def _attempts_at(self, question: documents.Question) -> list[list[Attempt]]:
        orders = zip(self.prompter.in_each_order(question), self.prompter.worded(question), strict=True)
        return [
            [Attempt(document, worded, order, sample) for sample in range(self.vote)]
            for order, (document, worded) in enumerate(orders)
        ]

    def _answer_of(self, orders: list[list[Attempt]]) -> Answer:
        winners = []
        for samples in orders:
            replies = [attempt.reply.result for attempt in samples]
            winners.append(samples[winner(self.prompter.task.rules.scorer, samples[0].document, replies)])
        uses = [use for samples in orders for attempt in samples for use in attempt.uses]
        is_cut = any(use.made.reply.is_prompt_cut for use in uses)
        repeats = range(self.prompter.task.config.repeats)
        blocked = next((use.made.reply for use in uses if not use.made.reply.is_answer), None)
        known: dict[str, Any] = {
            "is_prompt_cut": is_cut,
            "served_by": uses[-1].made.reply.served_by if uses else "",
        }
        return Answer(
            replies=[blocked or replace(attempt.reply, **known) for attempt in winners for _ in repeats],
            uses=uses,
            judged={attempt.passed_on for attempt in winners if attempt.passed_on},
        )

    async def _run(self, attempt: Attempt, bar: tqdm, make: MakeCall) -> None:
        async def ask(prompt: Any, **generation: Any) -> str:
            made = await make(self._call(attempt.worded, prompt, generation))
            attempt.uses.append(Use(made, attempt.order, attempt.sample))
            said = Said(answer_text(made.reply.text))
            said.made = made
            return said

        try:
            returned = await self.method.function(shown_of(attempt.document, attempt.worded["prompt"]), ask)
            attempt.reply = _as_judged(returned)
        except Exception as error:
            fault = f"{self.method.name} failed on {attempt.document['question_id']}. {described(error)}."
            raise MethodError(fault) from error
        attempt.passed_on = returned.made if isinstance(returned, Said) else None
        bar.update()

    def _call(self, document: documents.Question, given: Any, keywords: dict[str, Any]) -> Call:
        generation = deepcopy(self.prompter.generation)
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


def _as_judged(returned: Any) -> Reply:
    if not isinstance(returned, str):
        raise TypeError(f"a method must return its reply as text, and this returned {returned!r:.80}")
    if not isinstance(returned, Said) or returned.made is None:
        return Reply(str(returned))
    reply = returned.made.reply
    return reply if reply.state == "unfinished" else Reply(str(returned), reply.end)
