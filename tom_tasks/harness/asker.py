"""Puts questions to a model outside lm-eval's loop, with the very requests that their task would send."""

import inspect
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lm_eval.api.model import CachingLM

from tom_tasks.harness.courier import TRIAL, Courier, first_questions
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.preflight import require_settings_to_hold
from tom_tasks.harness.saving import require_writable
from tom_tasks.metrics.diagnosis import LARGER_BUDGET
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import reply_state


class Asker:
    def __init__(
        self, spec: ModelSpec, cache_suffix: str = "", way_out: str = "", quiet: bool = False
    ) -> None:
        if spec.use_cache:
            require_writable("--use_cache", Path(f"{spec.use_cache}_").parent)
        self._spec, self.model, self._quiet, self.seconds_answering = spec, spec.load(), quiet, 0.0
        self._way_out = way_out or "With --use_cache, repeating the command resumes it."
        self._template = self.model.apply_chat_template if spec.chat_template else None
        # lm-eval's cache ignores the model, so each role has its own file.
        cache = spec.use_cache and f"{spec.use_cache}{cache_suffix}_rank0.db"
        self._cached = CachingLM(self.model, cache) if cache else self.model
        self.courier = Courier(self._cached, cache_suffix)
        self._tried: set[str] = set()  # the tasks whose first responses were sound

    def prepare(self, task: Any, budget: int | None = None) -> None:
        """Stops if the model cannot answer this task, with its own reply budget or with this one."""
        if self._spec.gen_kwargs:
            task.set_config("generation_kwargs", self._spec.gen_kwargs, update=True)
        task.meet(self.model, self._template)
        if budget:
            generation = task.config.generation_kwargs | {"max_gen_toks": budget}
            require_settings_to_hold(task.config.task, task.encounter.backend, generation)

    def respond(self, task: Any, questions: Sequence[Question], budget: int | None = None) -> list[Any]:
        """For each question its reply, or its options' log-likelihoods."""
        self.prepare(task, budget)
        with self._spec.explained("The model failed", self._way_out):
            grouped = [self._requests(task, number, question) for number, question in enumerate(questions)]
            requests = [request for group in grouped for request in group]
            for request in requests if budget else ():
                request.args[1]["max_gen_toks"] = budget
            task.encounter.check(requests, task.standard_budget)
            responses = self._send(task, requests) if requests else []
        if task.OUTPUT_TYPE == "generate_until":
            return task.encounter.whole_replies([request.args[0] for request in requests], responses)
        answers = iter(responses)
        return [task.response([next(answers) for _ in group]) for group in grouped]

    def ask(self, task: Any, prompts: Sequence[str], first_budget: int | None = None) -> list[str]:
        """One reply for each prompt. A repeated prompt is sent once."""
        distinct = list(dict.fromkeys(prompts))
        replies = self.respond(task, [{"prompt": prompt} for prompt in distinct], first_budget)
        stage, flag = ("first calls", "--first_max_gen_toks 4096") if first_budget else ("", LARGER_BUDGET)
        task.encounter.review([{"state": reply_state(reply)} for reply in replies], stage, flag)
        return list(map(dict(zip(distinct, replies, strict=True)).__getitem__, prompts))

    def _requests(self, task: Any, number: int, question: Question) -> list[Any]:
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

    def _send(self, task: Any, requests: list[Any]) -> list[Any]:
        send, start = getattr(self._cached, requests[0].request_type), time.perf_counter()
        if self._quiet and "disable_tqdm" in inspect.signature(send).parameters:
            send = partial(send, disable_tqdm=True)
        self.courier.enrol(task, requests)
        responses = []
        if task.config.task not in self._tried:
            first = first_questions(requests)
            responses = self.courier.deliver(send, task, first)
            self.courier.check(task, first, responses, is_trial=True)
            self._tried.add(task.config.task)
        if rest := requests[len(responses) :]:
            responses += self.courier.deliver(send, task, rest)
            if len(requests) >= TRIAL:  # a few replies may all be unfinished by chance
                self.courier.check(task, requests, responses)
        self.seconds_answering += time.perf_counter() - start
        return responses
