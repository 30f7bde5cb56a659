"""Makes each sample a request of its own, for the backend and for the store.

lm-eval sends a server the same seed with every request, and never reads a sample back from its cache.
"""

import secrets
from collections import Counter
from dataclasses import replace
from typing import Any

from tom_tasks.metrics.generation import Generation, is_sampled
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend
from tom_tasks.models.instances import cache_key
from tom_tasks.models.store import ReplyStore
from tom_tasks.utils.hashes import digest

DEFAULT_SEED = 1234  # lm-eval's
DRAW = "tom_draw"  # among a sample's generation arguments in its key; no backend gets it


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

    def key_and_request(self, request: Request, store: ReplyStore | None) -> tuple[str, Request]:
        """The key under which its reply is stored, and the request as the backend should get it."""
        key = cache_key(request)
        if not is_sampled(request.generation):
            return key, request
        seed = self.seed_of(request.generation)
        self._made[key] += 1
        tag = store.sample_tag(request.terms.name, is_seeded=seed is not None) if store else ""
        draw = {"seed": "random" if seed is None else seed, "number": self._made[key], "set_up": tag}
        own_seed = seed_for(self._unseeded if seed is None else seed, draw["number"])
        # Without do_sample, lm-eval's local backends ignore the temperature.
        sent = {
            **request.generation,
            "do_sample": True,
            **self._backend.seed_arguments(own_seed, request.prompt),
        }
        numbered = replace(request, generation={**request.generation, DRAW: draw})
        return cache_key(numbered), replace(request, generation=sent)


def seed_for(*parts: Any) -> int:
    """Under one seed for all prompts, a server would make the same lucky or unlucky draw for each."""
    return int(digest(map(ascii, parts)), 16) % 2**31
