"""Sends our requests to the model, and stops the run as soon as the responses cannot give a true score."""

import sqlite3
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM, CachingLM

from tom_tasks.errors import SpoiledRunError
from tom_tasks.harness import reply_cache, sampling, soundness
from tom_tasks.harness.fitting import FittedTask
from tom_tasks.harness.internals import Send
from tom_tasks.harness.raw_replies import as_reply, failure_in, unaltered

TRIAL = 16  # requests that go first, by themselves
RETRY_SECONDS = (1, 4)
UNREADABLE = (KeyError, IndexError, TypeError, ValueError)  # what lm-eval raises on another form of response


class RequestSender:
    """`lm` is what lm-eval would call: the model, or the cache in front of it."""

    def __init__(self, lm: LM, seed: int | None, cache_suffix: str = "") -> None:
        self.draws = sampling.Draws(seed)
        self._lm = lm
        self._cache_suffix = cache_suffix
        self._tasks: dict[str, FittedTask] = {}
        # Each sound response with its request, as a cache holds them.
        self.paid: list[tuple[Instance, Any]] = []

    def add_task(self, task: FittedTask, requests: Sequence[Instance]) -> None:
        """Call this before any of the task's requests is sent."""
        name, backend = task.config.task, task.monitor.backend
        if name in self._tasks:
            return
        self._tasks[name] = task
        if isinstance(self._lm, CachingLM):
            uncached = getattr(backend.model, requests[0].request_type)
            reply_cache.claim(self._lm, name, backend, requests, partial(self._send_once, uncached, task))

    def send_trial(self, send: Send, trials: Mapping[FittedTask, list[Instance]]) -> list[Any]:
        """Sends a few requests of each task in one call, and stops unless their responses are sound."""
        requests = [request for first in trials.values() for request in first]
        responses = self.send(send, next(iter(trials)), requests)
        unchecked = iter(responses)
        for task, first in trials.items():
            self.check(task, first, [next(unchecked) for _ in first], is_trial=True)
        return responses

    def send(self, send: Send, task: FittedTask, requests: list[Instance]) -> list[Any]:
        """The responses to requests of one type. `task` is any of the tasks that they belong to."""
        requests = [self.draws.numbered(request, task.monitor.backend) for request in requests]
        responses = self._send_once(send, task, requests)
        if requests[0].request_type != "generate_until":
            self.paid += zip(requests, responses, strict=True)
            return responses
        self._retry_failures(send, task, requests, responses)
        pairs = list(zip(requests, responses, strict=True))
        self.paid += [(request, content) for request, content in pairs if not failure_in(content)]
        self._require_no_failure(pairs)
        return [as_reply(task.monitor.backend, request, content) for request, content in pairs]

    def check(
        self, task: FittedTask, requests: Sequence[Instance], responses: Sequence[Any], is_trial: bool = False
    ) -> None:
        """Stops unless these responses of one task can be scored."""
        if task.is_generative:
            prompts = [request.args[0] for request in requests]
            replies = task.monitor.show_blocks(prompts, responses, is_trial=is_trial)
            fault = soundness.fault_in_replies(task, requests, replies)
        else:
            fault = soundness.fault_in_likelihoods(requests, responses, task.OUTPUT_TYPE == "multiple_choice")
            if fault:
                self._discard(soundness.spoiled(requests, responses))
        if fault:
            raise self.stop(task, fault)

    def _send_once(self, send: Send, task: FittedTask, requests: list[Instance]) -> list[Any]:
        backend = task.monitor.backend
        if requests[0].request_type == "generate_until":
            with unaltered(backend):
                return sampling.generate(self._lm, backend, send, requests)
        try:
            responses = send(requests)
            if len(responses) != len(requests):
                raise ValueError(f"{len(responses)} responses to {len(requests)} requests")
        except UNREADABLE as error:
            if not backend.is_a("TemplateAPI", "GGUFLM"):
                raise
            fault = (
                f"lm-eval cannot read this server's log-probabilities ({type(error).__name__}: {error!s:.100}). "
                f"llama.cpp's server, for one, gives none for the prompt. {soundness.LIKELIHOODS_ELSEWHERE}"
            )
            raise self.stop(task, fault) from error
        return responses

    def _retry_failures(
        self, send: Send, task: FittedTask, requests: list[Instance], contents: list[Any]
    ) -> None:
        """Replaces the failures in `contents`, as far as it can, and leaves none in the cache."""
        for pause in (*RETRY_SECONDS, None):
            failed = [at for at, content in enumerate(contents) if failure_in(content)]
            reply_cache.forget(self._lm, [requests[at] for at in failed])
            # Where most of a large batch fails, asking again at once would only cost more.
            if not failed or pause is None or len(failed) > max(len(requests), TRIAL) // 2:
                return
            time.sleep(pause)
            again = self._send_once(send, task, [requests[at] for at in failed])
            for at, content in zip(failed, again, strict=True):
                contents[at] = content

    def _require_no_failure(self, pairs: list[tuple[Instance, Any]]) -> None:
        failed = [(request, failure_in(content)) for request, content in pairs if failure_in(content)]
        if not failed:
            return
        commonest_cause, _ = Counter(cause for _, cause in failed).most_common(1)[0]
        raise self.stop(
            self._tasks[failed[0][0].task_name],
            f"{len(failed)} of {len(pairs)} requests failed: {commonest_cause}. A failed request is not a wrong "
            "answer, so repeat the run once the server is well. A reasoning model may need --gen_kwargs "
            "max_gen_toks=4096. To leave out requests that always fail, use `tom-tasks prompts` and "
            "`tom-tasks score --partial`.",
        )

    def _discard(self, requests: Sequence[Instance]) -> None:
        reply_cache.forget(self._lm, requests)
        discarded = set(map(id, requests))
        self.paid = [(request, response) for request, response in self.paid if id(request) not in discarded]

    def stop(self, task: FittedTask, fault: str) -> SpoiledRunError:
        return SpoiledRunError(f"{task.config.task}: {fault}{self.keep_paid_responses(task)}")

    def keep_paid_responses(self, task: FittedTask) -> str:
        """Gives a sentence that says where they are."""
        if not self.paid:
            return ""
        if isinstance(self._lm, CachingLM):
            return f" The responses so far are kept in {self._lm.cache_db}."
        try:
            prefix = reply_cache.rescue(self.paid, task.monitor.backend, self._tasks, self._cache_suffix)
        except (OSError, sqlite3.Error, RuntimeError) as error:
            return f" The {len(self.paid)} responses so far could not be kept ({error})."
        return f" The {len(self.paid)} responses so far are kept: --use_cache {prefix} reuses those that still apply."


def first_questions(requests: Sequence[Instance], most: int = TRIAL) -> list[Instance]:
    """The requests for a trial: those of as many whole questions as fit, and of one at least."""
    if len(requests) <= most:
        return list(requests)
    next_question = requests[most].doc_id
    whole = [request for request in requests[:most] if request.doc_id != next_question]
    return whole or [request for request in requests if request.doc_id == next_question]
