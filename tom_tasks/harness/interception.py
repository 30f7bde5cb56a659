"""Puts a `RequestSender` between lm-eval's loop and its model, for one evaluation.

lm-eval sends all requests of a type in one call, and shows a task nothing until every task is paid for. So we
answer those calls ourselves, until our last request has its response.
"""

from collections import defaultdict
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.harness import internals
from tom_tasks.harness.budget import budget_in
from tom_tasks.harness.fitting import FittedTask
from tom_tasks.harness.sender import TRIAL, RequestSender, first_questions

TRIED_TASKS, TRIED_REQUESTS = 3, 18  # at most, of those that generate
ATTRIBUTE = "_tom_interception"  # of the model, while its calls are ours


def intercept(evaluation: internals.Evaluation, task: FittedTask) -> None:
    """`task` has built its requests."""
    interception = vars(evaluation.lm).get(ATTRIBUTE)
    if interception is not None and interception.evaluation != evaluation:
        interception.end()  # an earlier evaluation was stopped
        interception = None
    if interception is None:
        interception = Interception(evaluation)
    interception.tasks.append(task)


class Interception:
    def __init__(self, evaluation: internals.Evaluation) -> None:
        self.evaluation = evaluation
        self.tasks: list[FittedTask] = []
        self._lm = evaluation.lm
        self._sender = RequestSender(self._lm, evaluation.seed)
        self._stock = {kind: getattr(self._lm, kind) for kind in internals.REQUEST_TYPES}
        self._tried: dict[int, Any] | None = None  # the trials' responses, by their request's id
        self._diversion = internals.divert_requests(self._lm, self._answer)
        self._diversion.enter_context(internals.replaced(self._lm, ATTRIBUTE, self))

    def end(self) -> None:
        self._diversion.close()

    def _answer(self, request_type: str, requests: list[Instance]) -> list[Any]:
        try:
            if self._tried is None:
                self._tried = self._send_trials()
            responses = self._responses(request_type, requests, self._tried)
        except BaseException:
            self.end()
            raise
        self.tasks = [task for task in self.tasks if _request_type(task) != request_type]
        if not self.tasks:
            self.end()
        return responses

    def _send_trials(self) -> dict[int, Any]:
        """They go before any task's requests, so that a sweep stops before it has cost anything."""
        for task in self.tasks:
            self._sender.add_task(task, task.instances)
        tried: dict[int, Any] = {}
        if self._lm.world_size > 1:  # sharded ranks must make the same calls, so they are checked afterwards
            return tried
        generative = [task for task in self.tasks if task.is_generative]
        generative.sort(key=lambda task: budget_in(task.instances[0].args[1]))  # the smallest fails first
        by_likelihood = [task for task in self.tasks if not task.is_generative]
        # A model may reason at length on one task and hardly at all on another.
        for tasks in (generative[:TRIED_TASKS], by_likelihood[:1]):
            if not tasks:
                continue
            most = min(TRIAL, TRIED_REQUESTS // len(tasks))
            trials = {task: first_questions(task.instances, most) for task in tasks}
            responses = self._sender.send_trial(self._stock[_request_type(tasks[0])], trials)
            tried |= zip(
                (id(request) for first in trials.values() for request in first), responses, strict=True
            )
        return tried

    def _responses(self, request_type: str, requests: list[Instance], tried: dict[int, Any]) -> list[Any]:
        """`requests` may hold those of other tasks too, which are sent last and left unchecked."""
        send = self._stock[request_type]
        owners = {id(request): task for task in self.tasks for request in task.instances}
        responses = {
            at: tried.pop(id(request)) for at, request in enumerate(requests) if id(request) in tried
        }
        unsent = [at for at in range(len(requests)) if at not in responses]

        # Nothing is overridden for likelihoods, so another task's can go in the same call as ours.
        first = [at for at in unsent if id(requests[at]) in owners or request_type == "loglikelihood"]
        if first:
            found = self._sender.send(send, self.tasks[0], [requests[at] for at in first])
            responses |= zip(first, found, strict=True)
        places_by_task = defaultdict(list)
        for at, request in enumerate(requests):
            if id(request) in owners:
                places_by_task[owners[id(request)]].append(at)
        for task, places in places_by_task.items():
            self._sender.check(task, [requests[at] for at in places], [responses[at] for at in places])

        others = [at for at in unsent if at not in responses]
        if others:
            responses |= zip(others, send([requests[at] for at in others]), strict=True)
            self._sender.paid += [(requests[at], responses[at]) for at in others if responses[at] is not None]
        return [responses[at] for at in range(len(requests))]


def _request_type(task: FittedTask) -> str:
    return task.instances[0].request_type
