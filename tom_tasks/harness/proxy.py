"""What lm-eval's loop gets in place of the model."""

from collections.abc import Iterable
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.harness.sitting import Sitting
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request, Terms
from tom_tasks.models.client import Client
from tom_tasks.models.instances import as_request


class ModelProxy:
    """It sends our requests through the client, and answers each with a `Reply`. Those of other tasks go last."""

    def __init__(self, client: Client, sittings: Iterable[Sitting]) -> None:
        self._client = client
        self._sittings = sittings
        self._requests: dict[int, Request] = {}  # by the id of their instance

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client.lm, name)

    def generate_until(self, instances: list[Instance]) -> list[Any]:
        ours, others = self._ours_and_others(instances)
        replies = self._client.answer_what_can_be(ours)
        return self._merged(instances, replies, self._client.sender.pass_on(others) if others else [])

    def loglikelihood(self, instances: list[Instance]) -> list[Any]:
        """All go in one call, which keeps sharded ranks in step."""
        ours, others = self._ours_and_others(instances)
        if not ours:
            return self._client.sender.pass_on(others)
        theirs = [as_request(other, Terms(other.task_name)) for other in others]
        replies = self._client.answer_what_can_be(ours, theirs)
        for request, reply in zip(theirs, replies[len(ours) :], strict=True):
            if not reply.is_answer:  # as lm-eval's own error would
                raise self._client.stop(request.terms.name, f"a request failed: {reply.failure}.")
        return self._merged(instances, replies[: len(ours)], [reply.result for reply in replies[len(ours) :]])

    def loglikelihood_rolling(self, instances: list[Instance]) -> list[Any]:
        return self._client.sender.pass_on(self._ours_and_others(instances)[1])

    def _ours_and_others(self, instances: list[Instance]) -> tuple[list[Request], list[Instance]]:
        if not self._requests:  # every task has built its requests by now, and none has been paid for
            for sitting in self._sittings:
                self._requests |= {id(own): as_request(own, sitting.task.terms) for own in sitting.instances}
            backends = {sitting.prompter.name: sitting.prompter.backend for sitting in self._sittings}
            self._client.prepare(list(self._requests.values()), backends)
        ours = [self._requests[id(instance)] for instance in instances if id(instance) in self._requests]
        return ours, [instance for instance in instances if id(instance) not in self._requests]

    def _merged(self, instances: list[Instance], ours: list[Reply], others: list[Any]) -> list[Any]:
        replies, responses = iter(ours), iter(others)
        return [next(replies if id(instance) in self._requests else responses) for instance in instances]


class NoModel:
    """For sittings that have been answered already."""

    rank, world_size = 0, 1

    def generate_until(self, instances: list[Instance]) -> list[None]:
        return [None] * len(instances)
