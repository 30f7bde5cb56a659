"""Puts questions to an lm-eval model, with the very requests that the tasks would send."""

from __future__ import annotations

import inspect
import time
from collections.abc import Sequence
from typing import Any

from tom_tasks.explore.plan import ModelPlan
from tom_tasks.harness.catalog import task_manager
from tom_tasks.harness.results import response_of
from tom_tasks.questions.question import Question


class Model:
    def __init__(self, plan: ModelPlan) -> None:
        self._plan = plan
        self.seconds_answering = 0.0
        self._lm = plan.spec.load()
        # The task lends its request format; the questions are ours.
        name = "exploretom_fresh_mc" if plan.likelihood else "exploretom_fresh"
        manager = task_manager({**plan.spec.arguments, "tom_stories": 1})
        self._task = manager.load([name])["tasks"][name]
        if plan.gen_kwargs:
            self._task.set_config(key="generation_kwargs", value=plan.gen_kwargs, update=True)
        self._task.meet(self._lm, self._lm.apply_chat_template if plan.chat_template else None)

    def respond(self, questions: Sequence[Question]) -> list[Any]:
        """For each question its reply, or its candidates' log-likelihoods."""
        way_out = "The answers so far are kept: mend the cause, and repeat the command to resume."
        with self._plan.spec.explained("The model failed", way_out):
            grouped = [self._requests(number, question) for number, question in enumerate(questions)]
            requests = [request for group in grouped for request in group]
            self._task.check_requests(requests)
            responses = self._send(requests)
        if not self._plan.likelihood:
            return self._task.whole_replies([request.args[0] for request in requests], responses)
        answers = iter(responses)
        return [response_of(self._task.OUTPUT_TYPE, [next(answers) for _ in group]) for group in grouped]

    def _requests(self, number: int, question: Question) -> list[Any]:
        chat = {
            "apply_chat_template": self._plan.chat_template,
            "chat_template": self._lm.apply_chat_template if self._plan.chat_template else None,
        }
        context = self._task.fewshot_context(question, num_fewshot=0, **chat)
        made = self._task.construct_requests(
            doc=question, ctx=context, metadata=(self._task.config.task, number, 1), **chat
        )
        return made if isinstance(made, list) else [made]

    def _send(self, requests: list[Any]) -> list[Any]:
        method = getattr(self._lm, requests[0].request_type)
        quiet = {"disable_tqdm": True} if "disable_tqdm" in inspect.signature(method).parameters else {}
        start = time.perf_counter()
        responses = method(requests, **quiet)
        self.seconds_answering += time.perf_counter() - start
        return responses
