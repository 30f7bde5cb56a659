"""Puts questions to an lm-eval model, with the very requests that the tasks would send."""

from __future__ import annotations

import inspect
import logging
import time
from collections.abc import Sequence
from typing import Any

from tom_tasks.explore.plan import ModelPlan
from tom_tasks.harness.catalog import task_manager
from tom_tasks.harness.results import response_of
from tom_tasks.harness.window import truncation_warning
from tom_tasks.questions.question import Question

logger = logging.getLogger(__name__)


class Model:
    def __init__(self, plan: ModelPlan) -> None:
        self._plan = plan
        self.seconds_answering = 0.0
        self._warned_of_window = False
        self._lm = plan.spec.load()
        # The task lends its request format; the questions are ours.
        name = "exploretom_fresh_mc" if plan.likelihood else "exploretom_fresh"
        manager = task_manager({**plan.spec.arguments, "tom_stories": 1})
        self._task = manager.load([name])["tasks"][name]
        if plan.gen_kwargs:
            self._task.set_config(key="generation_kwargs", value=plan.gen_kwargs, update=True)

    def respond(self, questions: Sequence[Question]) -> list[Any]:
        """For each question its reply, or its candidates' log-likelihoods."""
        way_out = "The answers so far are kept: mend the cause, and repeat the command to resume."
        with self._plan.spec.explained("The model failed", way_out):
            grouped = [self._requests(number, question) for number, question in enumerate(questions)]
            requests = [request for group in grouped for request in group]
            self._check_window(requests)
            responses = iter(self._send(requests))
        answers = [[self._task.whole_reply(r.args[0], next(responses)) for r in group] for group in grouped]
        return [response_of(self._task.OUTPUT_TYPE, answer) for answer in answers]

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

    def _check_window(self, requests: list[Any]) -> None:
        if self._warned_of_window:
            return
        if warning := truncation_warning(self._task.options, [request.args for request in requests]):
            self._warned_of_window = True
            logger.warning(f"explore: {warning}")
