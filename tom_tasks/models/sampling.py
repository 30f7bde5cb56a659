"""Makes each sample a request of its own, for the backend and for the cache.

lm-eval sends a server the same seed with every request, and never reads a sample back from its cache.
"""

import secrets
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from lm_eval.api.model import LM, CachingLM, hash_args

from tom_tasks.metrics.generation import Generation, is_sampled
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend
from tom_tasks.models.instances import cache_key
from tom_tasks.utils.hashes import digest
from tom_tasks.utils.patching import replaced

DEFAULT_SEED = 1234  # lm-eval's
DRAW = "tom_draw"  # among a sample's generation arguments in the cache; no backend gets it

Send = Callable[[Sequence[Request]], list[Any]]  # it gives what the backend or the cache did


class Draws:
    """Numbers the samples of one run: the second of two equal requests is another draw than the first."""

    def __init__(self, backend: Backend, run_seed: int | None) -> None:
        self._backend = backend
        self._run_seed = run_seed
        self._unseeded = secrets.token_hex(8)
        self._made: Counter[str] = Counter()

    def seed_of(self, generation: Generation) -> int | None:
        """A seed in --gen_kwargs or --model_args comes before that of the run."""
        if generation.get("seed") is not None:
            return generation["seed"]
        return self._run_seed if self._backend.seed in (None, DEFAULT_SEED) else self._backend.seed

    def numbered(self, request: Request) -> Request:
        """The request as the cache knows it. A greedy one stays as it is."""
        if not is_sampled(request.generation):
            return request
        seed, key = self.seed_of(request.generation), cache_key(request)
        self._made[key] += 1
        draw = {
            "seed": self._unseeded if seed is None else seed,
            "number": self._made[key],
            "set_up": self._backend.set_up,  # a sample cannot be asked again to see whether this model gave it
        }
        return replace(request, generation={**request.generation, DRAW: draw})


def generate(lm: LM, backend: Backend, send: Send, requests: Sequence[Request]) -> list[Any]:
    """Sends numbered requests, but for the samples that the cache holds."""
    keys = {at: cache_key(request) for at, request in enumerate(requests) if DRAW in request.generation}
    if not keys:
        return send(requests)
    entries = lm.dbdict if isinstance(lm, CachingLM) else {}
    contents = {at: entries[key] for at, key in keys.items() if key in entries}
    unsent = {at: _as_sent(request, backend) for at, request in enumerate(requests) if at not in contents}

    # A backend stores each reply as it comes, so that a killed run keeps it, but under the request that it got.
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for at in sorted(unsent.keys() & keys.keys()):
        waiting[cache_key(unsent[at])].append(keys[at])

    def store(request_type: str, arguments: Any, content: Any) -> None:
        key = hash_args(request_type, arguments)
        entries[waiting[key].popleft() if waiting[key] else key] = content

    with backend.seeding(), ExitStack() as stack:
        if isinstance(lm, CachingLM):
            stack.enter_context(replaced(backend.model.cache_hook, "add_partial", store))
        if unsent:
            contents |= zip(unsent, send(list(unsent.values())), strict=True)
    entries.update({keys[at]: contents[at] for at in unsent if at in keys})
    return [contents[at] for at in range(len(requests))]


def _as_sent(request: Request, backend: Backend) -> Request:
    generation = dict(request.generation)
    if (draw := generation.pop(DRAW, None)) is None:
        return request
    generation["do_sample"] = True  # without it, lm-eval's local backends ignore the temperature
    generation |= backend.seed_arguments(seed_for(draw["seed"], draw["number"]), request.prompt)
    return replace(request, generation=generation)


def seed_for(*parts: Any) -> int:
    """Under one seed for all prompts, a server would make the same lucky or unlucky draw for each."""
    return int(digest(map(ascii, parts)), 16) % 2**31
