"""Carries our requests to the model, and stops the run as soon as the responses cannot give a true score."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from lm_eval.api.model import CachingLM

from tom_tasks.errors import SpoiledRunError
from tom_tasks.harness import reply_cache, soundness
from tom_tasks.harness.budget import budget_in
from tom_tasks.harness.overrides import CUT_OFF, FAILED, faithful
from tom_tasks.metrics.reasoning import END_THINK, FORMS
from tom_tasks.metrics.replies import CutOff, reply_text

TRIAL = 16  # requests that go first, by themselves
RETRY_SECONDS = (1, 4)
UNREADABLE = (KeyError, IndexError, TypeError, ValueError)  # what lm-eval raises on another form of response

Send = Callable[[list[Any]], list[Any]]


class Courier:
    """`lm` is what lm-eval would call: the model, or the cache in front of it."""

    def __init__(self, lm: Any, cache_suffix: str = "") -> None:
        self._lm, self._cache_suffix = lm, cache_suffix
        self._tasks: dict[str, Any] = {}
        self.paid: list[tuple[Any, Any]] = []  # each sound response with its request, as a cache holds it

    def enrol(self, task: Any, requests: Sequence[Any]) -> None:
        """Comes before any of the task's requests is sent."""
        name, backend = task.config.task, task.encounter.backend
        if name in self._tasks:
            return
        self._tasks[name] = task
        if isinstance(self._lm, CachingLM):
            send = getattr(backend.model, requests[0].request_type)
            reply_cache.claim(self._lm, name, backend, requests, partial(self._sent_once, send, task))

    def deliver(self, send: Send, task: Any, requests: list[Any]) -> list[Any]:
        """The responses to requests of one type. `task` is any of the tasks that they belong to."""
        responses = self._sent_once(send, task, requests)
        if requests[0].request_type == "generate_until":
            return self._replies(send, task, requests, responses)
        self.paid += zip(requests, responses, strict=True)
        return responses

    def check(
        self, task: Any, requests: Sequence[Any], responses: Sequence[Any], is_trial: bool = False
    ) -> None:
        """Stops unless these responses of one task can be scored."""
        if requests[0].request_type == "generate_until":
            replies = task.encounter.whole_replies(
                [request.args[0] for request in requests], responses, is_trial=is_trial
            )
            fault = soundness.fault_in_replies(task, requests, replies)
        else:
            fault = soundness.fault_in_likelihoods(requests, responses, task.OUTPUT_TYPE == "multiple_choice")
            if fault:
                self._discard(soundness.spoiled(requests, responses))
        if fault:
            raise self._stop(task, fault)

    def _sent_once(self, send: Send, task: Any, requests: list[Any]) -> list[Any]:
        backend = task.encounter.backend
        if requests[0].request_type == "generate_until":
            with faithful(backend):
                return send(requests)
        with self._explained(task):
            responses = send(requests)
            if len(responses) != len(requests):
                raise ValueError(f"{len(responses)} responses to {len(requests)} requests")
        return responses

    @contextmanager
    def _explained(self, task: Any) -> Iterator[None]:
        try:
            yield
        except UNREADABLE as error:
            if not task.encounter.backend.is_a("TemplateAPI", "GGUFLM"):
                raise
            fault = (
                f"lm-eval cannot read this server's log-probabilities ({type(error).__name__}: {error!s:.100}). "
                f"llama.cpp's server, for one, gives none for the prompt. {soundness.LIKELIHOODS_ELSEWHERE}"
            )
            raise self._stop(task, fault) from error

    def _replies(self, send: Send, task: Any, requests: list[Any], contents: list[Any]) -> list[str]:
        for pause in (*RETRY_SECONDS, None):
            failed = [at for at, content in enumerate(contents) if _failure(content)]
            reply_cache.forget(self._lm, (requests[at] for at in failed))
            # Where most of a large batch fails, asking again at once would only cost more.
            if not failed or pause is None or len(failed) > max(len(requests), TRIAL) // 2:
                break
            time.sleep(pause)
            again = self._sent_once(send, task, [requests[at] for at in failed])
            for at, content in zip(failed, again, strict=True):
                contents[at] = content
        self.paid += (pair for pair in zip(requests, contents, strict=True) if not _failure(pair[1]))
        if failed:
            cause = Counter(_failure(contents[at]) for at in failed).most_common(1)[0][0]
            raise self._stop(
                self._tasks[requests[failed[0]].task_name],
                f"{len(failed)} of {len(requests)} requests failed: {cause}. A failed request is not a wrong "
                "answer, so repeat the run once the server is well. A reasoning model may need --gen_kwargs "
                "max_gen_toks=4096. To leave out requests that always fail, use `tom-tasks prompts` and "
                "`tom-tasks score --partial`.",
            )
        return [_as_reply(task.encounter.backend, *pair) for pair in zip(requests, contents, strict=True)]

    def _discard(self, requests: Sequence[Any]) -> None:
        reply_cache.forget(self._lm, requests)
        discarded = set(map(id, requests))
        self.paid = [pair for pair in self.paid if id(pair[0]) not in discarded]

    def _stop(self, task: Any, fault: str) -> SpoiledRunError:
        return SpoiledRunError(f"{task.config.task}: {fault}{self._where_kept(task)}")

    def _where_kept(self, task: Any) -> str:
        if not self.paid:
            return ""
        if isinstance(self._lm, CachingLM):
            return f" The responses so far are kept in {self._lm.cache_db}."
        try:
            prefix = reply_cache.rescue(self.paid, task.encounter.backend, self._tasks, self._cache_suffix)
        except (OSError, sqlite3.Error, RuntimeError) as error:
            return f" The {len(self.paid)} responses so far could not be kept ({error})."
        return f" The {len(self.paid)} responses so far are kept: --use_cache {prefix} reuses those that still apply."


def first_questions(requests: Sequence[Any], most: int = TRIAL) -> list[Any]:
    """The requests for a trial: those of as many whole questions as fit, and of one at least."""
    if len(requests) <= most:
        return list(requests)
    split = requests[most].doc_id
    return [r for r in requests[:most] if r.doc_id != split] or [r for r in requests if r.doc_id == split]


def _failure(content: Any) -> str:
    if content is None:
        return "the reply is null"
    return content.removeprefix(FAILED) if isinstance(content, str) and content.startswith(FAILED) else ""


def _as_reply(backend: Any, request: Any, content: Any) -> str:
    marked = reply_text(content)
    text = marked.removesuffix(CUT_OFF)
    # A base model runs on until its budget ends, so only a chat model is cut off by it.
    is_cut_off = backend.chat_template is not None and (
        text != marked or backend.fills(text, budget_in(request.args[1]))
    )
    marker = getattr(backend.model, "think_end_token", None)
    if isinstance(marker, str) and marker not in FORMS:
        text = text.replace(marker, END_THINK)
    return CutOff(text) if is_cut_off else text
