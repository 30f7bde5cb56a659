"""The attention of tokens packed from many branches, over one pool of keys and values.

It reaches us through transformers' `AttentionInterface`.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, PretrainedConfig

from tom_tasks.backends.hf_prefix.blocks import Block, plan_stacks
from tom_tasks.backends.hf_prefix.kernel import Kernel
from tom_tasks.backends.hf_prefix.pace import Pace
from tom_tasks.backends.hf_prefix.tree import Integers, Span

IMPLEMENTATION = "tom_tasks_prefix_tree"
# What models hand to their attention function without changing its result.
INERT_ARGUMENTS = frozenset(
    {"position_ids", "cache_position", "use_cache", "logits_to_keep", "return_dict"}
    | {"output_attentions", "output_hidden_states", "output_router_logits"}
)
# All but cuDNN, which makes a plan for each new shape. Here no two steps have the same.
BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

Pools = list[tuple[Tensor, Tensor]]  # the keys and the values of each layer, by slot


class UnsupportedAttentionError(Exception):
    """The model asks for more than causal softmax attention."""


def indices(values: Sequence[int] | Integers, device: torch.device | str) -> Tensor:
    return torch.as_tensor(values, dtype=torch.long, device=device)


def visible(stack: Block, positions: Integers, window: int | None, device: torch.device | str) -> Tensor:
    """Which query of each block sees which of its slots. `positions` are those of the step's tokens."""
    queries = indices(stack.queries, device)[:, :, None]
    first_reader = indices(stack.first_reader, device)[:, None]
    last_reader = indices(stack.last_reader, device)[:, None]
    seen = (first_reader <= queries) & (queries <= last_reader)
    if window is not None:
        out_of_sight = indices(positions[stack.queries] - window, device)[:, :, None]
        seen &= indices(stack.positions, device)[:, None] > out_of_sight
    return seen


class _PlacedStack(NamedTuple):
    queries: Tensor
    slots: Tensor
    mask: Tensor


class _Placed(NamedTuple):
    """A step's plan, as tensors on a layer's device."""

    new_slots: Tensor
    stacks: list[_PlacedStack]
    order: Tensor
    """Where each token stands among the padded queries of all stacks."""


class Attention:
    """That of one forward pass, layer after layer."""

    def __init__(self, spans: Sequence[Span], pools: Pools, capacity: int, pace: Pace) -> None:
        self.windows: list[tuple[int | None, int | None]] = []
        """The index of each layer that attended, and the window that it asked for."""
        self.is_eager = False
        self._pools = pools
        self._capacity = capacity
        self._positions = np.concatenate([span.positions for span in spans])
        self._new_slots = np.concatenate([span.path[-span.new :] for span in spans])
        self._stacks = cache(partial(plan_stacks, spans, pace))
        self._placed: dict[Hashable, _Placed] = {}

    @contextmanager
    def serving(self, config: PretrainedConfig) -> Iterator[None]:
        """Between steps the model is as it was, so that the stock path can use it and a caller can train it."""
        stock = config._attn_implementation
        self.is_eager = stock == "eager"
        token = _current.set(self)
        config._attn_implementation = IMPLEMENTATION
        try:
            with sdpa_kernel(BACKENDS):
                yield
        finally:
            config._attn_implementation = stock
            _current.reset(token)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, kernel: Kernel, window: int | None) -> Tensor:
        """Takes `[1, heads, tokens, width]` and gives `[1, tokens, heads, width]`, as transformers does."""
        key_heads = key.shape[1]
        group = query.shape[1] // key_heads
        new_slots, stacks, order = self._place(query, group, window)
        keys, values = self._next_pools(key, value)
        keys.index_copy_(0, new_slots, key[0].transpose(0, 1))
        values.index_copy_(0, new_slots, value[0].transpose(0, 1))
        # Heads that share a key head become more rows of one product, so that keys are never repeated.
        by_token = query[0].unflatten(0, (key_heads, group)).transpose(0, 2)
        attended = []
        for queries, slots, mask in stacks:
            rows, own_keys, own_values = (
                pool.index_select(0, chosen).view(len(mask), -1, key_heads, pool.shape[-1]).transpose(1, 2)
                for pool, chosen in [(by_token, queries), (keys, slots), (values, slots)]
            )
            result = kernel(rows, own_keys, own_values, mask)
            attended.append(result.transpose(1, 2).reshape(len(queries), group, key_heads, -1))
        return torch.cat(attended).transpose(1, 2).index_select(0, order).flatten(1, 2)[None]

    def _next_pools(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        # Counting calls, not reading `layer_idx`, also serves a layer that attends twice.
        call = len(self.windows) - 1
        if call == len(self._pools):
            keys = key.new_empty(self._capacity, key.shape[1], key.shape[3])
            values = value.new_empty(self._capacity, value.shape[1], value.shape[3])
            self._pools.append((keys, values))
        return self._pools[call]

    def _place(self, query: Tensor, group: int, window: int | None) -> _Placed:
        """It is made once in a step for each window, and for each device that holds layers."""
        device = query.device
        kind = (device, query.dtype, group, window)
        if kind not in self._placed:
            stacks = []
            for stack in self._stacks(window):
                seen = visible(stack, self._positions, window, device)
                mask = query.new_full(seen.shape, -torch.inf).masked_fill_(seen, 0)
                queries, slots = indices(stack.queries.ravel(), device), indices(stack.slots.ravel(), device)
                stacks.append(_PlacedStack(queries, slots, mask.repeat_interleave(group, 1)[:, None]))
            padded = np.concatenate([stack.queries.ravel() for stack in self._stacks(window)])
            _, order = np.unique(padded, return_index=True)
            self._placed[kind] = _Placed(indices(self._new_slots, device), stacks, indices(order, device))
        return self._placed[kind]


_current: ContextVar[Attention] = ContextVar("attention")


def _attention(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None = None,
    scaling: float | None = None,
    dropout: float = 0.0,
    is_causal: bool | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **arguments: Any,
) -> tuple[Tensor, None]:
    arguments.update(attention_mask=attention_mask, dropout=dropout or None)
    extras = [name for name, given in arguments.items() if given is not None and name not in INERT_ARGUMENTS]
    if extras:
        raise UnsupportedAttentionError(f"the model's attention takes {', '.join(sorted(extras))}")
    if is_causal is None:
        is_causal = getattr(module, "is_causal", True)
    if not is_causal:
        raise UnsupportedAttentionError("the model's attention is not causal")
    step = _current.get()
    window = sliding_window or None
    step.windows.append((getattr(module, "layer_idx", None), window))
    # transformers' `sdpa` applies neither a cap nor sinks, and the answers must be the stock path's.
    kernel = Kernel(scaling, softcap, s_aux) if step.is_eager else Kernel(scaling)
    return step.attend(query, key, value, kernel, window), None


AttentionInterface.register(IMPLEMENTATION, _attention)
