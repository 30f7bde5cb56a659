"""Sends the requests whose replies are not stored, stores each reply as it comes, and asks again for failures."""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM, hash_args

from tom_tasks.metrics.generation import is_sampled
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend
from tom_tasks.models.instances import as_instance, cache_key
from tom_tasks.models.marks import as_read, as_received
from tom_tasks.models.sampling import Draws
from tom_tasks.models.store import ReplyStore
from tom_tasks.utils.patching import replaced
from tom_tasks.utils.secrets import redacted, secrets_in

RETRY_SECONDS = (1, 4)
ALWAYS_RETRIED = 8  # of more failures than this, one is asked first, to see whether the cause has passed

Pending = dict[int, tuple[str, Request]]  # by place: the key for the store, and the request as it is sent


class Sender:
    def __init__(self, lm: LM, backend: Backend, store: ReplyStore | None, is_quiet: bool) -> None:
        """`lm` is what lm-eval would call: the model, or the cache in front of it."""
        self._lm = lm
        self._backend = backend
        self._store = store
        self._is_quiet = is_quiet
        self._keys: WeakKeyDictionary[Request, str] = WeakKeyDictionary()

    def send(self, requests: Sequence[Request], draws: Draws) -> list[Reply]:
        """The requests are of one type. One that keeps failing gets a reply that says so."""
        replies: dict[int, Reply] = {}
        pending: Pending = {}
        for at, request in enumerate(requests):
            key, as_sent = draws.key_and_request(request, self._store)
            self._keys[request] = key
            if self._store and (stored := self._store.get(key)) is not None:
                replies[at] = as_received(request, stored)
            else:
                pending[at] = key, as_sent

        replies |= self._send_in_batches(pending)
        for pause in RETRY_SECONDS:
            failed: dict[str, Pending] = defaultdict(dict)
            for at, (key, request) in pending.items():
                if replies[at].end == "failed":
                    failed[request.terms.name][at] = key, request
            time.sleep(pause if failed else 0)
            for own in failed.values():  # apart, so that one task's errors are not taken for an outage
                replies |= self._send_again(own)
        return [self._as_given(request, replies[at]) for at, request in enumerate(requests)]

    def discard(self, requests: Iterable[Request]) -> None:
        """So that these are asked again."""
        if self._store:
            self._store.forget(self._keys[request] for request in requests)

    def pass_on(self, instances: list[Instance]) -> list[Any]:
        """Sends the requests of other people's tasks as they are. Their responses are kept too."""
        send = getattr(self._lm, instances[0].request_type)
        if self._store is None or self._lm is not self._backend.model:  # lm-eval's cache keeps them itself
            return send(instances)
        entries = self._store.entries

        def keep(request_type: str, arguments: Any, content: Any) -> None:
            entries[hash_args(request_type, arguments)] = content

        with replaced(self._lm, "cache_hook", SimpleNamespace(add_partial=keep)):
            contents = send(instances)
        entries.update({cache_key(i): c for i, c in zip(instances, contents, strict=True) if c is not None})
        return contents

    def _as_given(self, request: Request, reply: Reply) -> Reply:
        if reply.failure:
            private = [*self._backend.private_texts, *secrets_in(request.generation)]
            reply = replace(reply, failure=redacted(reply.failure, private))
        return as_read(self._backend, request, reply)

    def _send_again(self, failed: Pending) -> dict[int, Reply]:
        if len(failed) <= ALWAYS_RETRIED:
            return self._send_in_batches(failed)
        rest = dict(failed)
        at, last = rest.popitem()
        replies = self._send_once({at: last})
        return replies if replies[at].end == "failed" else replies | self._send_in_batches(rest)

    def _send_in_batches(self, pending: Pending) -> dict[int, Reply]:
        replies: dict[int, Reply] = {}
        for batch in _batches(pending, self._backend.requests_at_once):
            replies |= self._send_once(batch)
        return replies

    def _send_once(self, pending: Pending) -> dict[int, Reply]:
        requests = [request for _, request in pending.values()]
        waiting: dict[Any, list[int]] = defaultdict(list)
        for at, (_, request) in pending.items():
            waiting[request.prompt, request.continuation].append(at)
        kept: dict[int, Any] = {}

        def keep(at: int, content: Any) -> None:
            key, request = pending[at]
            if self._store and (reply := as_received(request, content)).is_answer:
                self._store.put(key, reply)
            kept[at] = content

        def on_arrival(_request_type: str, arguments: Any, content: Any) -> None:
            """lm-eval's backends announce each response for its cache."""
            prompt, asked = arguments[:2]
            alike = waiting[prompt, asked if isinstance(asked, str) else None]
            if (at := _announced(pending, [at for at in alike if at not in kept], asked)) is not None:
                keep(at, content)

        contents = self._call(requests, on_arrival)
        for at, content in zip(pending, contents, strict=True):
            if at not in kept or kept[at] != content:
                keep(at, content)
        return {at: as_received(pending[at][1], content) for at, content in kept.items()}

    def _call(self, requests: list[Request], on_arrival: Callable[[str, Any, Any], None]) -> list[Any]:
        backend, is_generative = self._backend, requests[0].is_generative
        with ExitStack() as stack:
            stack.enter_context(
                replaced(backend.model, "cache_hook", SimpleNamespace(add_partial=on_arrival))
            )
            stack.enter_context(backend.unaltered() if is_generative else backend.sending_likelihoods())
            if any(is_sampled(request.generation) for request in requests):
                stack.enter_context(backend.seeding())
            send = backend.model.generate_until if is_generative else backend.likelihoods
            if self._is_quiet and "disable_tqdm" in inspect.signature(send).parameters:
                send = partial(send, disable_tqdm=True)
            return send([as_instance(request) for request in requests])


def _announced(pending: Pending, candidates: list[int], asked: Any) -> int | None:
    """Which of the requests with one prompt a backend means. Some rename or drop their generation arguments."""
    if isinstance(asked, dict) and len(candidates) > 1:
        exact = [at for at in candidates if pending[at][1].generation == asked]
        are_equal = all(
            pending[at][1].generation == pending[candidates[0]][1].generation for at in candidates
        )
        candidates = candidates if are_equal else exact  # any other waits for the end of the call
    return candidates[0] if candidates else None


def _batches(pending: Pending, size: int | None) -> list[Pending]:
    places = list(pending)
    size = size or len(places) or 1
    return [{at: pending[at] for at in places[start : start + size]} for start in range(0, len(places), size)]
