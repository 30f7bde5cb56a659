"""Makes each sample a request of its own, for the backend and for the cache.

lm-eval sends a server the same seed with every request, and never reads a sample back from its cache.
"""

import secrets
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from contextlib import ExitStack
from copy import copy
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM, CachingLM

from tom_tasks.harness import internals
from tom_tasks.harness.backend import Backend
from tom_tasks.harness.internals import Send
from tom_tasks.metrics.settings import is_sampled
from tom_tasks.utils.hashes import digest

DEFAULT_SEED = 1234  # lm-eval's
DRAW = "tom_draw"  # among a sample's generation arguments in the cache; no backend gets it


def seed_of(generation: Mapping[str, Any], backend: Backend, run_seed: int | None) -> int | None:
    """A seed in --gen_kwargs or --model_args comes before that of the run."""
    if generation.get("seed") is not None:
        return generation["seed"]
    own = internals.server_seed(backend.model)
    return run_seed if own in (None, DEFAULT_SEED) else own


class Draws:
    """Numbers the samples of one run: the second of two equal requests is another draw than the first."""

    def __init__(self, run_seed: int | None) -> None:
        self._run_seed = run_seed
        self._unseeded = secrets.token_hex(8)
        self._made: Counter[str] = Counter()

    def numbered(self, request: Instance, backend: Backend) -> Instance:
        """The request as the cache knows it. A greedy one stays as it is."""
        if request.request_type != "generate_until" or not is_sampled(request.args[1]):
            return request
        seed = seed_of(request.args[1], backend, self._run_seed)
        key = internals.cache_key(request)
        self._made[key] += 1
        draw = {
            "seed": self._unseeded if seed is None else seed,
            "number": self._made[key],
            "set_up": backend.set_up,  # a sample cannot be asked again to see whether this model gave it
        }
        return _with_generation(request, request.args[1] | {DRAW: draw})


def generate(lm: LM, backend: Backend, send: Send, requests: list[Instance]) -> list[Any]:
    """Sends numbered requests, but for the samples that the cache holds."""
    if not any(DRAW in request.args[1] for request in requests):
        return send(requests)
    entries = internals.cache_entries(lm) if isinstance(lm, CachingLM) else {}
    keys = {at: internals.cache_key(r) for at, r in enumerate(requests) if DRAW in r.args[1]}
    replies = {at: entries[key] for at, key in keys.items() if key in entries}
    unsent = {at: _as_sent(request, backend) for at, request in enumerate(requests) if at not in replies}

    # A backend stores each reply as it comes, so that a killed run keeps it, but under the request that it got.
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for at in sorted(unsent.keys() & keys.keys()):
        waiting[internals.cache_key(unsent[at])].append(keys[at])

    def store(key: str, reply: Any) -> None:
        entries[waiting[key].popleft() if waiting[key] else key] = reply

    with ExitStack() as stack:
        if isinstance(lm, CachingLM):
            stack.enter_context(internals.replies_stored_by(lm, store))
        if backend.is_a("TemplateAPI"):
            stack.enter_context(internals.seeds_made_by(backend.model, _seed_for))
        if unsent:
            replies |= zip(unsent, send(list(unsent.values())), strict=True)
    entries.update({keys[at]: replies[at] for at in unsent if at in keys})
    return [replies[at] for at in range(len(requests))]


def _as_sent(request: Instance, backend: Backend) -> Instance:
    generation = dict(request.args[1])
    if (draw := generation.pop(DRAW, None)) is None:
        return request
    generation["do_sample"] = True  # without it, lm-eval's local backends ignore the temperature
    seed = _seed_for(draw["seed"], draw["number"])
    if backend.is_a("TemplateAPI"):
        # lm-eval sends only requests with equal arguments together, so the prompt is mixed in later.
        generation["seed"] = seed
    elif backend.is_a("VLLM"):
        generation["seed"] = _seed_for(seed, request.args[0])
    return _with_generation(request, generation)


def _seed_for(*parts: Any) -> int:
    """Under one seed for all prompts, a server would make the same lucky or unlucky draw for each."""
    return int(digest(map(ascii, parts)), 16) % 2**31


def _with_generation(request: Instance, generation: dict[str, Any]) -> Instance:
    changed = copy(request)
    changed.arguments = (request.args[0], generation)
    return changed
