"""Runs a transformers model on tokens packed from many branches. Its own code does all that mixes no tokens."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from tom_tasks.backends.hf_prefix.attention import Attention, Pools, UnsupportedAttentionError, indices
from tom_tasks.backends.hf_prefix.linear import faster_products
from tom_tasks.backends.hf_prefix.pace import Pace
from tom_tasks.backends.hf_prefix.recurrence import Recurrence
from tom_tasks.backends.hf_prefix.tree import Integers, Span

STATES_OF_A_ROW = 3  # its own, that of the fork where it began, and room for the pool to grow


@dataclass(frozen=True)
class Footprint:
    """Bytes on each device."""

    of_a_token: Counter[torch.device] = field(default_factory=Counter)
    of_a_row: Counter[torch.device] = field(default_factory=Counter)

    def fitting(self, spare_bytes: Callable[[torch.device], int]) -> tuple[int, int]:
        """How many tokens and rows fit. Where rows have states, these get three quarters of the memory."""
        tokens = rows = sys.maxsize
        for device in self.of_a_token + self.of_a_row:
            spare = spare_bytes(device)
            if self.of_a_row[device]:
                rows = min(rows, spare * 3 // 4 // self.of_a_row[device])
                spare //= 4
            if self.of_a_token[device]:
                tokens = min(tokens, spare // self.of_a_token[device])
        return tokens, rows


class PackedModel:
    """A model with a pool of `capacity` cache slots, each for one token's keys and values."""

    def __init__(
        self,
        model: PreTrainedModel,
        device: torch.device,
        autocast: torch.dtype | None,
        capacity: int,
        pace: Pace,
    ) -> None:
        self.model = model
        self.device = device
        self.autocast = autocast
        self.capacity = capacity
        self.pace = pace
        self.recurrence = Recurrence(model, pace)
        self.windows: list[tuple[int | None, int | None]] = []
        """The index of each layer that attended in the last step, and the window that it asked for."""
        self._pools: Pools = []
        self._products = [] if autocast else faster_products(model)

    @torch.no_grad()
    def logits(self, tokens: Integers, spans: Sequence[Span], outputs: Sequence[int]) -> Tensor:
        """Cache `tokens`, which `spans` divide among branches, and give the logits of those at `outputs`."""
        positions = np.concatenate([span.positions for span in spans])
        kept = indices(outputs, "cpu")
        attention = Attention(spans, self._pools, self.capacity, self.pace)
        with (
            attention.serving(self.model.config.get_text_config()),
            _changed(self._products + self.recurrence.changes(spans)),
            torch.autocast(self.device.type, self.autocast) if self.autocast else nullcontext(),
        ):
            logits = self.model(
                input_ids=indices(tokens, self.device)[None],
                position_ids=indices(positions, self.device)[None],
                use_cache=False,
                logits_to_keep=kept.numpy(),  # accelerate would move a tensor to the first of the model's devices
            ).logits[0]
        self.windows = attention.windows
        if not self.windows:
            raise UnsupportedAttentionError("the model does not use transformers' AttentionInterface")
        return logits if len(logits) == len(kept) else logits[kept]  # some models ignore logits_to_keep

    def forget(self, slots: Integers) -> None:
        """No branch needs these any more."""
        self.recurrence.forget(slots)

    def footprint(self) -> Footprint:
        """It is known after the first step."""
        footprint = Footprint()
        for pool in (pool for keys_and_values in self._pools for pool in keys_and_values):
            footprint.of_a_token[pool.device] += pool[0].nbytes
        for pool in (pool for own in self.recurrence.pools.values() for pool in own.values()):
            footprint.of_a_row[pool.device] += STATES_OF_A_ROW * pool[0].nbytes
        return footprint


@contextmanager
def _changed(changes: Sequence[tuple[torch.nn.Module, str, Any]]) -> Iterator[None]:
    """Sets attributes of modules for one step only. One may have its own `forward`, as under accelerate's hooks."""
    before = [vars(module).get(name) for module, name, _ in changes]
    for module, name, value in changes:
        vars(module)[name] = value
    try:
        yield
    finally:
        for (module, name, _), own in zip(changes, before, strict=True):
            if own is None:
                del vars(module)[name]
            else:
                vars(module)[name] = own
