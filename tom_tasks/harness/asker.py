"""Puts questions to a model outside lm-eval's loop, with the very requests that their task would send."""

import inspect
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM

from tom_tasks.harness import internals
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.preflight import require_settings_to_hold
from tom_tasks.harness.saving import require_writable
from tom_tasks.harness.sender import TRIAL, RequestSender, first_questions
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import reply_state, response_of

RESUME = "With --use_cache, repeating the command resumes it."


class Asker:
    def __init__(
        self, spec: ModelSpec, cache_suffix: str = "", way_out: str = RESUME, quiet: bool = False
    ) -> None:
        """lm-eval's cache ignores the model, so each model of a command has its own `cache_suffix`."""
        if spec.use_cache:
            require_writable("--use_cache", Path(internals.cache_file(spec.use_cache)).parent)
        self.model = spec.load()
        self.seconds_answering = 0.0
        self._spec = spec
        self._way_out = way_out
        self._is_quiet = quiet
        self._template = self.model.apply_chat_template if spec.chat_template else None
        self._lm = self.model
        if spec.use_cache:
            self._lm = CachingLM(self.model, internals.cache_file(spec.use_cache + cache_suffix))
        self.sender = RequestSender(self._lm, cache_suffix)
        self._tried: set[str] = set()  # the tasks whose first responses were sound

    def prepare(self, task: TomTask, budget: int | None = None) -> None:
        """Stops if the model cannot answer this task, with its own reply budget or with this one."""
        if self._spec.gen_kwargs:
            task.set_config("generation_kwargs", self._spec.gen_kwargs, update=True)
        task.fit_to_model(self.model, self._template)
        if budget:
            generation = task.config.generation_kwargs | {"max_gen_toks": budget}
            require_settings_to_hold(task.config.task, task.monitor.backend, generation)

    def respond(self, task: TomTask, questions: Sequence[Question], budget: int | None = None) -> list[Any]:
        """For each question its reply, or its options' log-likelihoods."""
        self.prepare(task, budget)
        with self._spec.explained("The model failed", self._way_out):
            by_question = [
                self._requests(task, number, question) for number, question in enumerate(questions)
            ]
            requests = [request for own in by_question for request in own]
            if budget:
                for request in requests:
                    request.args[1]["max_gen_toks"] = budget
            task.monitor.check(requests, task.standard_budget)
            results = self._send(task, requests) if requests else []
        if task.is_generative:
            return task.monitor.show_blocks([request.args[0] for request in requests], results)
        unclaimed = iter(results)
        return [
            response_of(question, task.OUTPUT_TYPE, [next(unclaimed) for _ in own])
            for question, own in zip(questions, by_question, strict=True)
        ]

    def ask(self, task: TomTask, prompts: Sequence[str], first_budget: int | None = None) -> list[str]:
        """One reply for each prompt. A repeated prompt is sent once. A method's first calls have `first_budget`."""
        distinct = list(dict.fromkeys(prompts))
        replies = self.respond(task, [{"prompt": prompt} for prompt in distinct], first_budget)
        states = [{"state": reply_state(reply)} for reply in replies]
        if first_budget:
            task.monitor.review(states, "first calls", "--first_max_gen_toks 4096")
        else:
            task.monitor.review(states)
        reply_to = dict(zip(distinct, replies, strict=True))
        return [reply_to[prompt] for prompt in prompts]

    def _requests(self, task: TomTask, number: int, question: Question) -> list[Instance]:
        chat = {"apply_chat_template": bool(self._template), "chat_template": self._template}
        context = task.fewshot_context(
            {"target": "", **question},
            num_fewshot=0,
            system_instruction=self._spec.system_instruction,
            **chat,
        )
        made = task.construct_requests(
            doc=question, ctx=context, metadata=(task.config.task, number, 1), **chat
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
