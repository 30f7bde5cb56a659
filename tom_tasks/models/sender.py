"""Sends requests through the cache, asks again for those that fail, and keeps what was paid for."""

import inspect
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM, CachingLM

from tom_tasks.errors import SpoiledRunError
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request
from tom_tasks.models import reply_cache, sampling
from tom_tasks.models.backend import Backend
from tom_tasks.models.instances import as_instance, cache_key
from tom_tasks.models.marks import as_reply
from tom_tasks.models.soundness import LIKELIHOODS_ELSEWHERE

RETRY_SECONDS = (1, 4)
ALWAYS_RETRIED = 8  # of more failures than this, and than half of a batch, a retry would only cost more
UNREADABLE = (KeyError, IndexError, TypeError, ValueError)  # what lm-eval raises on another form of response


class Sender:
    def __init__(self, lm: LM, backend: Backend, cache_suffix: str, is_quiet: bool) -> None:
        """`lm` is what lm-eval would call: the model, or the cache in front of it."""
        self._lm = lm
        self._backend = backend
        self._cache_suffix = cache_suffix
        self._is_quiet = is_quiet
        self._tasks: set[str] = set()
        self._paid: list[tuple[Request | Instance, Any]] = []  # each sound response, as a cache holds it

    def claim_cache(self, task: str, requests: Sequence[Request]) -> None:
        """Call this before any of the task's requests is sent."""
        if task not in self._tasks and isinstance(self._lm, CachingLM):
            send_afresh = partial(self._send_once, self._backend.model)
            reply_cache.claim(self._lm, task, self._backend, requests, send_afresh)
        self._tasks.add(task)

    def send(self, requests: Sequence[Request]) -> list[Reply]:
        """The requests are of one type, and any samples among them are numbered. It stops if one keeps failing."""
        replies: dict[int, Reply] = {}
        unanswered = list(range(len(requests)))
        for pause in (*RETRY_SECONDS, None):
            contents = self._send_once(self._lm, [requests[at] for at in unanswered])
            for at, content in zip(unanswered, contents, strict=True):
                replies[at] = as_reply(self._backend, requests[at], content)
                if replies[at].end != "failed":
                    self._paid.append((requests[at], content))
            unanswered = [at for at in unanswered if replies[at].end == "failed"]
            if not unanswered:
                return list(replies.values())
            reply_cache.forget(self._lm, [requests[at] for at in unanswered])
            if pause is None or len(unanswered) > max(len(requests) // 2, ALWAYS_RETRIED):
                break
            time.sleep(pause)

        commonest_cause, _ = Counter(replies[at].failure for at in unanswered).most_common(1)[0]
        raise self.stop(
            requests[unanswered[0]].terms.name,
            f"{len(unanswered)} of {len(requests)} requests failed: {commonest_cause}. A failed request is not a "
            "wrong answer, so repeat the run once the server is well. A reasoning model may need --gen_kwargs "
            "max_gen_toks=4096. To leave out requests that always fail, use `tom-tasks prompts` and "
            "`tom-tasks score --partial`.",
        )

    def pass_on(self, instances: list[Instance]) -> list[Any]:
        """Sends the requests of other people's tasks as they are. A stop keeps their responses too."""
        contents = getattr(self._lm, instances[0].request_type)(instances)
        self._paid += [pair for pair in zip(instances, contents, strict=True) if pair[1] is not None]
        return contents

    def discard(self, requests: Iterable[Request]) -> None:
        """So that these are asked again."""
        discarded = set(requests)
        reply_cache.forget(self._lm, discarded)
        self._paid = [
            pair for pair in self._paid if isinstance(pair[0], Instance) or pair[0] not in discarded
        ]

    def stop(self, task: str, fault: str) -> SpoiledRunError:
        return SpoiledRunError(f"{task}: {fault}{self.keep_paid_responses()}")

    def keep_paid_responses(self) -> str:
        """Gives a sentence that says where they are."""
        if not self._paid:
            return ""
        if isinstance(self._lm, CachingLM):
            return f" The responses so far are kept in {self._lm.cache_db}."
        entries = {cache_key(request): content for request, content in self._paid}
        try:
            prefix = reply_cache.rescue(entries, self._backend, self._tasks, self._cache_suffix)
        except (OSError, sqlite3.Error, RuntimeError) as error:
            return f" The {len(self._paid)} responses so far could not be kept ({error})."
        return f" The {len(self._paid)} responses so far are kept: --use_cache {prefix} reuses those that still apply."

    def _send_once(self, lm: LM, requests: Sequence[Request]) -> list[Any]:
        if requests[0].is_generative:
            with self._backend.unaltered():
                return sampling.generate(lm, self._backend, partial(self._call, lm.generate_until), requests)
        try:
            with self._backend.sending_likelihoods():
                contents = self._call(lm.loglikelihood, requests)
            if len(contents) != len(requests):
                raise ValueError(f"{len(contents)} responses to {len(requests)} requests")
        except UNREADABLE as error:
            if not self._backend.is_server:
                raise
            fault = (
                f"lm-eval cannot read this server's log-probabilities ({type(error).__name__}: {error!s:.100}). "
                f"llama.cpp's server, for one, gives none for the prompt. {LIKELIHOODS_ELSEWHERE}"
            )
            raise self.stop(requests[0].terms.name, fault) from error
        return contents

    def _call(self, method: Any, requests: Sequence[Request]) -> list[Any]:
        if self._is_quiet and "disable_tqdm" in inspect.signature(method).parameters:
            method = partial(method, disable_tqdm=True)
        return method([as_instance(request) for request in requests])
