"""Puts questions to a model outside lm-eval's loop, with the very requests that their task would send."""

import inspect
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM

from tom_tasks.harness import internals
from tom_tasks.harness.budget import budget_in
from tom_tasks.harness.contexts import Messages
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.preflight import require_settings_to_hold
from tom_tasks.harness.sampling import DEFAULT_SEED, Draws
from tom_tasks.harness.saving import require_place_for_cache
from tom_tasks.harness.sender import TRIAL, RequestSender, first_questions
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import reply_state, response_of

RESUME = "With --use_cache, repeating the command resumes it."

Prompt = Question | Messages  # in place of a whole question, {"prompt": text} will do


class Called(NamedTuple):
    context: str  # the prompt as the backend got it
    reply: str
    is_prompt_cut: bool


class Asker:
    def __init__(
        self, spec: ModelSpec, cache_suffix: str = "", way_out: str = RESUME, quiet: bool = False
    ) -> None:
        """lm-eval's cache ignores the model, so each model of a command has its own `cache_suffix`."""
        require_place_for_cache(spec.use_cache)
        self.model = spec.load()
        self.seconds_answering = 0.0
        self._spec = spec
        self._way_out = way_out
        self._is_quiet = quiet
        self._template = self.model.apply_chat_template if spec.chat_template else None
        self._lm = self.model
        if spec.use_cache:
            self._lm = CachingLM(self.model, internals.cache_file(spec.use_cache + cache_suffix))
        self.sender = RequestSender(self._lm, DEFAULT_SEED, cache_suffix)
        self._tried: set[str] = set()  # the tasks whose first responses were sound

    def prepare(self, task: TomTask, budget: int | None = None) -> None:
        """Stops if the model cannot answer this task, with its own reply budget or with this one."""
        if self._spec.gen_kwargs:
            task.set_config("generation_kwargs", self._spec.gen_kwargs, update=True)
        task.fit_to_model(self.model, self._template)
        if budget:
            generation = task.config.generation_kwargs | {"max_gen_toks": budget}
            require_settings_to_hold(task.config.task, task.monitor.backend, generation)

    def reseed(self, seed: int | None) -> None:
        """Starts another run."""
        self.sender.draws = Draws(seed)
        if seed is not None:
            internals.seed_generators(seed)

    def respond(self, task: TomTask, questions: Sequence[Question]) -> list[Any]:
        """For each question its reply, or its options' log-likelihoods."""
        self.prepare(task)
        with self._spec.explained("The model failed", self._way_out):
            by_question = [
                self._requests(task, number, question) for number, question in enumerate(questions)
            ]
            requests = [request for own in by_question for request in own]
            task.monitor.check(requests, task.standard_budget)
            results = self._send(task, requests) if requests else []
        if task.is_generative:
            return task.monitor.show_blocks([request.args[0] for request in requests], results)
        unclaimed = iter(results)
        return [
            response_of(question, task.OUTPUT_TYPE, [next(unclaimed) for _ in own])
            for question, own in zip(questions, by_question, strict=True)
        ]

    def ask(self, task: TomTask, prompts: Sequence[str]) -> list[str]:
        """One reply for each prompt. A repeated prompt is sent once."""
        distinct = list(dict.fromkeys(prompts))
        replies = self.respond(task, [{"prompt": prompt} for prompt in distinct])
        task.monitor.review([{"state": reply_state(reply)} for reply in replies])
        reply_to = dict(zip(distinct, replies, strict=True))
        return [reply_to[prompt] for prompt in prompts]

    def call(self, task: TomTask, calls: Sequence[tuple[Prompt, dict[str, Any]]]) -> list[Called]:
        """Sends a prepared task's prompts in one batch, each with generation arguments of its own."""
        if not calls:
            return []
        with self._spec.explained("The model failed", self._way_out):
            requests = [self._call_request(task, number, *call) for number, call in enumerate(calls)]
            by_settings = defaultdict(list)
            for request in requests:
                by_settings[repr(request.args[1])].append(request)
            cut = set()
            for alike in by_settings.values():
                require_settings_to_hold(task.config.task, task.monitor.backend, alike[0].args[1])
                cut |= {
                    (prompt, budget_in(alike[0].args[1]))
                    for prompt in task.monitor.check(alike, task.standard_budget)
                }
            contents = self._send(task, requests)
        replies = task.monitor.show_blocks([request.args[0] for request in requests], contents)
        return [
            # A chat API's context wraps its messages, as JSON.
            Called(getattr(context, "prompt", context), reply, (context, budget_in(generation)) in cut)
            for (context, generation), reply in zip(
                (request.args for request in requests), replies, strict=True
            )
        ]

    def _call_request(
        self, task: TomTask, number: int, prompt: Prompt, generation: dict[str, Any]
    ) -> Instance:
        if isinstance(prompt, dict):
            doc = prompt
            context = self._context(task, doc | {"orders": None})  # its prompt is in its one order already
        else:
            doc = {"prompt": prompt[-1]["content"]}
            context = task.context_of_messages(prompt, self._spec.system_instruction, self._template)
        return Instance("generate_until", doc, (context, generation), 0, (task.config.task, number, 1))

    def _context(self, task: TomTask, question: Question) -> Any:
        return task.fewshot_context(
            {"target": "", **question},
            num_fewshot=0,
            system_instruction=self._spec.system_instruction,
            apply_chat_template=bool(self._template),
            chat_template=self._template,
        )

    def _requests(self, task: TomTask, number: int, question: Question) -> list[Instance]:
        made = task.construct_requests(
            doc=question,
            ctx=self._context(task, question),
            metadata=(task.config.task, number, 1),
            apply_chat_template=bool(self._template),
            chat_template=self._template,
        )
        return made if isinstance(made, list) else [made]

    def _send(self, task: TomTask, requests: list[Instance]) -> list[Any]:
        start = time.perf_counter()
        send = getattr(self._lm, requests[0].request_type)
        if self._is_quiet and "disable_tqdm" in inspect.signature(send).parameters:
            send = partial(send, disable_tqdm=True)
        self.sender.add_task(task, requests)
        results = []
        if task.config.task not in self._tried:
            results = self.sender.send_trial(send, {task: first_questions(requests)})
            self._tried.add(task.config.task)
        if rest := requests[len(results) :]:
            results += self.sender.send(send, task, rest)
            if len(requests) >= TRIAL:  # a few replies may all be unfinished by chance
                self.sender.check(task, requests, results)
        self.seconds_answering += time.perf_counter() - start
        return results
