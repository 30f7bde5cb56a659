"""Runs a hybrid model's linear-attention, convolutional and state-space layers on packed tokens.

Such a layer knows the past only by a state. We keep the state at each branch's end and at each fork, and call
the layer's own code on batches of unbranched runs, with those states in transformers' own cache.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel

from tom_tasks.backends.hf_prefix.attention import indices
from tom_tasks.backends.hf_prefix.pace import Pace
from tom_tasks.backends.hf_prefix.tree import Integers, Span

CACHE_ARGUMENTS = ("cache", "cache_params", "past_key_values")  # as transformers has named it
CONVOLUTIONAL, RECURRENT = "conv_states", "recurrent_states"  # the kinds of state in its cache
ROOT = -1  # the place of the state before any token
# A state-space layer pads each run to whole chunks, often of 256 tokens. Any size gives the same result.
LARGEST_CHUNK = 32


def mixers_of(model: PreTrainedModel) -> list[torch.nn.Module]:
    """Its recurrent layers. Each that we know begins with a short convolution."""
    return [
        module
        for module in model.modules()
        if isinstance(getattr(module, "layer_idx", None), int)
        and any(isinstance(child, torch.nn.Conv1d) for child in module.children())
    ]


class Run(NamedTuple):
    """Consecutive tokens of a step with no fork among them, and the places of the states around them."""

    start: int
    length: int
    before: int
    after: int


def plan_batches(runs: Sequence[Run], may_cut: bool) -> list[list[Run]]:
    """The runs of a batch have one length, and their states are ready when its turn comes."""
    batches: list[list[Run]] = []
    waiting = list(runs)
    while waiting:
        unready = {run.after for run in waiting}
        ready = [run for run in waiting if run.before == run.after or run.before not in unready]
        ready = [run for run in ready if (run.before == ROOT) == (ready[0].before == ROOT)]
        if may_cut:
            falling = np.sort([run.length for run in ready])[::-1]
            length = int(falling[np.argmax(falling * np.arange(1, len(ready) + 1))])  # the most tokens
            chosen = [run for run in ready if run.length >= length]
        else:
            length = max(run.length for run in ready)
            chosen = [run for run in ready if run.length == length]
        batches.append([run._replace(length=length) for run in chosen])
        rests = [Run(run.start + length, run.length - length, run.after, run.after) for run in chosen]
        taken = set(chosen)
        waiting = [run for run in waiting if run not in taken] + [rest for rest in rests if rest.length]
    return batches


class _Batch(NamedTuple):
    tokens: Tensor
    before: Tensor | None
    after: Tensor


class Recurrence:
    def __init__(self, model: PreTrainedModel, pace: Pace) -> None:
        self.mixers = mixers_of(model)
        self.pools: dict[int, dict[tuple[str, int], Tensor]] = defaultdict(dict)
        """For each layer, the value of each of its states at every place."""
        self._pace = pace
        self._cache: Any = DynamicCache(config=model.config) if self.mixers else None
        self._unused: Any = copy.deepcopy(self._cache)
        self._places: dict[int, int] = {}  # by the slot of the token that the state follows
        self._size = 0
        self._batches: list[list[Run]] = []
        self._placed: dict[torch.device, list[_Batch]] = {}

    def changes(self, spans: Sequence[Span]) -> list[tuple[torch.nn.Module, str, Any]]:
        """The attributes that each recurrent layer must have in this step."""
        if self.mixers:
            self._batches = plan_batches(self._runs(spans), self._pace.cuts_recurrence)
            self._placed = {}
        changes: list[tuple[torch.nn.Module, str, Any]] = []
        for mixer in self.mixers:
            changes.append((mixer, "forward", partial(self._mix, mixer.layer_idx, mixer.forward)))
            if vars(mixer).get("chunk_size", 0) > LARGEST_CHUNK:
                changes.append((mixer, "chunk_size", LARGEST_CHUNK))
        return changes

    def forget(self, slots: Integers) -> None:
        if self.mixers:
            for slot in slots.tolist():
                self._places.pop(slot, None)

    def spoil_states(self) -> bool:
        """Fills the long-lived states with NaN, to show whether they are read. Returns whether there are any."""
        pools = [pool for own in self.pools.values() for (kind, _), pool in own.items() if kind == RECURRENT]
        for pool in pools:
            pool.fill_(torch.nan)
        return bool(pools)

    def _runs(self, spans: Sequence[Span]) -> list[Run]:
        taken = set(self._places.values())
        free = (place for place in count() if place not in taken)
        runs: list[Run] = []
        packed = 0
        for span in spans:
            first, end = len(span.path) - span.new, len(span.path)
            for start, stop in pairwise([first, *(fork for fork in span.forks if first < fork < end), end]):
                previous = int(span.path[start - 1])
                before = self._places[previous] if start else ROOT
                after = next(free) if start in span.forks else self._places.pop(previous)
                self._places[int(span.path[stop - 1])] = after
                runs.append(Run(packed, stop - start, before, after))
                packed += stop - start
        self._size = max(self._size, *(run.after + 1 for run in runs))
        return runs

    def _mix(
        self, layer: int, stock: Callable[..., Tensor], hidden_states: Tensor, **arguments: Any
    ) -> Tensor:
        [cache_argument] = arguments.keys() & CACHE_ARGUMENTS
        mixed, order = [], []
        for tokens, before, after in self._batches_on(hidden_states.device):
            self._load(layer, before)
            mixed.append(stock(hidden_states[0, tokens], **{cache_argument: self._cache}).flatten(0, 1))
            self._store(layer, after)
            order.append(tokens.flatten())
        by_batch = torch.cat(mixed)
        return torch.empty_like(by_batch).index_copy_(0, torch.cat(order).to(by_batch.device), by_batch)[None]

    def _batches_on(self, device: torch.device) -> list[_Batch]:
        if device not in self._placed:
            self._placed[device] = []
            for batch in self._batches:
                starts, lengths, before, after = np.array(batch).T
                tokens = indices(starts[:, None] + np.arange(lengths[0]), device)
                known = None if before[0] == ROOT else indices(before, device)
                self._placed[device].append(_Batch(tokens, known, indices(after, device)))
        return self._placed[device]

    def _load(self, layer: int, places: Tensor | None) -> None:
        if places is None:
            self._cache.layers[layer] = copy.deepcopy(self._unused.layers[layer])
            return
        for (kind, number), pool in self.pools[layer].items():
            getattr(self._cache.layers[layer], kind)[number] = pool.index_select(0, places.to(pool.device))

    def _store(self, layer: int, places: Tensor) -> None:
        pools = self.pools[layer]
        for kind in (CONVOLUTIONAL, RECURRENT):
            states = getattr(self._cache.layers[layer], kind)
            for number, state in states.items():
                if state is None:
                    continue
                pool = pools.get((kind, number), state[:0])
                if len(pool) < self._size:
                    more = pool.new_empty(self._size * 5 // 4 - len(pool), *pool.shape[1:])
                    pool = pools[kind, number] = torch.cat([pool, more])
                pool.index_copy_(0, places.to(pool.device), state)
                states[number] = None  # or every layer would hold a copy for the whole batch
