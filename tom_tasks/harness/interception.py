"""Puts a `Courier` between lm-eval's loop and its model, for one evaluation.

lm-eval sends all requests of a type in one call, and shows a task nothing until every task is paid for. So the
model object's methods are stood in for until our last request is answered.
"""

from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from types import FrameType
from typing import Any

from tom_tasks.harness.budget import budget_in
from tom_tasks.harness.courier import TRIAL, Courier, first_questions
from tom_tasks.harness.overrides import replaced

KINDS = ("generate_until", "loglikelihood", "loglikelihood_rolling")
TRIED_TASKS, TRIED_REQUESTS = 3, 18  # at most, of those that generate


def intercept(evaluation: FrameType, task: Any) -> None:
    """`evaluation` is the frame of lm-eval's `evaluate`, and `task` has built its requests."""
    lm = evaluation.f_locals["lm"]
    current = vars(lm).get("_tom_interception")
    if current is not None and current.evaluation is not evaluation:
        current.end()  # an earlier evaluation was stopped
        current = None
    (current or Interception(evaluation, lm, task.courier)).tasks.append(task)


class Interception:
    def __init__(self, evaluation: FrameType, lm: Any, courier: Courier | None) -> None:
        self.evaluation, self._lm = evaluation, lm
        self.tasks: list[Any] = []
        self._courier = Courier(lm)
        self._courier.paid += courier.paid if courier else []
        self._stock = {kind: getattr(lm, kind) for kind in KINDS}
        self._tried: dict[int, Any] | None = None  # the trials' responses, by their request's id
        self._overrides = ExitStack()
        self._overrides.enter_context(replaced(lm, "_tom_interception", self))
        for kind in KINDS:
            self._overrides.enter_context(replaced(lm, kind, partial(self._answer, kind)))

    def end(self) -> None:
        self._overrides.close()

    def _answer(self, kind: str, requests: list[Any]) -> list[Any]:
        try:
            if self._tried is None:
                self._tried = self._trials()
            responses = self._responses(kind, requests, self._tried)
        except BaseException:
            self.end()
            raise
        self.tasks = [task for task in self.tasks if _kind(task) != kind]
        if not self.tasks:
            self.end()
        return responses

    def _trials(self) -> dict[int, Any]:
        """They go before any task's requests, so that a sweep stops before it has cost anything."""
        for task in self.tasks:
            self._courier.enrol(task, task.instances)
        tried: dict[int, Any] = {}
        if self._lm.world_size > 1:  # sharded ranks must make the same calls, so they are checked afterwards
            return tried
        generative = [task for task in self.tasks if _kind(task) == "generate_until"]
        by_likelihood = [task for task in self.tasks if task not in generative]
        generative.sort(key=lambda task: budget_in(task.instances[0].args[1]))  # the smallest fails first
        # A model may reason at length on one task and hardly at all on another.
        for chosen in filter(None, (generative[:TRIED_TASKS], by_likelihood[:1])):
            most = min(TRIAL, TRIED_REQUESTS // len(chosen))
            trials = {task: first_questions(task.instances, most) for task in chosen}
            requests = [request for first in trials.values() for request in first]
            responses = self._courier.deliver(self._stock[_kind(chosen[0])], chosen[0], requests)
            tried |= zip(map(id, requests), responses, strict=True)
            for task, first in trials.items():
                self._courier.check(task, first, [tried[id(request)] for request in first], is_trial=True)
        return tried

    def _responses(self, kind: str, requests: list[Any], tried: dict[int, Any]) -> list[Any]:
        owners = {id(request): task for task in self.tasks for request in task.instances}
        responses = {at: tried.pop(id(r)) for at, r in enumerate(requests) if id(r) in tried}
        unsent = [at for at in range(len(requests)) if at not in responses]
        # Nothing is overridden for likelihoods, so another task's can go in the same call.
        is_carried = (id(requests[at]) in owners or kind == "loglikelihood" for at in unsent)
        carried = [at for at, flag in zip(unsent, is_carried, strict=True) if flag]
        if carried:
            found = self._courier.deliver(self._stock[kind], self.tasks[0], [requests[at] for at in carried])
            responses |= zip(carried, found, strict=True)
        places = defaultdict(list)
        for at, request in enumerate(requests):
            if id(request) in owners:
                places[owners[id(request)]].append(at)
        for task, own in places.items():
            self._courier.check(task, [requests[at] for at in own], [responses[at] for at in own])
        if others := [at for at in unsent if at not in responses]:
            found = self._stock[kind]([requests[at] for at in others])
            responses |= zip(others, found, strict=True)
            self._courier.paid += (
                (requests[at], responses[at]) for at in others if responses[at] is not None
            )
        return [responses[at] for at in range(len(requests))]


def _kind(task: Any) -> str:
    return task.instances[0].request_type
