"""Runs a transformers model on tokens packed from many branches, over one pool of keys and values.

The model's own code does all but the attention, which reaches us through `AttentionInterface`.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, PretrainedConfig, PreTrainedModel

from tom_tasks.backends.hf_prefix.blocks import Span, plan_blocks
from tom_tasks.backends.hf_prefix.kernel import Kernel
from tom_tasks.backends.hf_prefix.tree import Integers

IMPLEMENTATION = "tom_tasks_prefix_tree"
# What models hand to their attention function without changing its result.
INERT_ARGUMENTS = frozenset(
    {"position_ids", "cache_position", "use_cache", "logits_to_keep", "return_dict"}
    | {"output_attentions", "output_hidden_states", "output_router_logits"}
)


class UnsupportedAttentionError(Exception):
    """The model asks for more than causal softmax attention."""


class PackedModel:
    """A model with a pool of `capacity` cache slots, each for one token's keys and values."""

    def __init__(
        self, model: PreTrainedModel, device: torch.device, autocast: torch.dtype | None, capacity: int
    ) -> None:
        self.model = model
        self.device = device
        self.autocast = autocast
        self.capacity = capacity
        self._pools: list[tuple[Tensor, Tensor]] = []
        self.windows: list[tuple[int | None, int | None]] = []
        """The index of each layer that attended in the last step, and the window that it asked for."""

    @torch.no_grad()
    def logits(self, tokens: Integers, spans: Sequence[Span], outputs: Sequence[int]) -> Tensor:
        """Cache `tokens`, which `spans` divide among branches, and give the logits of those at `outputs`."""
        positions = np.concatenate([span.positions for span in spans])
        kept = _indices(outputs, "cpu")  # these index a tensor on any device
        config = self.model.config.get_text_config()
        step = _Step(spans, self._pools, self.capacity, config._attn_implementation)
        with (
            _attending_with(step, config),
            torch.autocast(self.device.type, self.autocast) if self.autocast else nullcontext(),
        ):
            logits = self.model(
                input_ids=_indices(tokens, self.device)[None],
                position_ids=_indices(positions, self.device)[None],
                use_cache=False,
                logits_to_keep=kept,
            ).logits[0]
        self.windows = step.windows
        if not step.layers_run:
            raise UnsupportedAttentionError("the model does not use transformers' AttentionInterface")
        return logits if len(logits) == len(kept) else logits[kept]  # some models ignore logits_to_keep


def _indices(values: Sequence[int] | Integers, device: torch.device | str) -> Tensor:
    return torch.as_tensor(values, dtype=torch.long, device=device)


class _PlacedBlock(NamedTuple):
    """A `Block` as tensors on a layer's device."""

    rows: slice
    slots: Tensor
    mask: Tensor


class _Step:
    """The attention of one forward pass, layer after layer."""

    def __init__(
        self,
        spans: Sequence[Span],
        pools: list[tuple[Tensor, Tensor]],
        capacity: int,
        stock_implementation: str,
    ) -> None:
        self.layers_run = 0
        self.stock_implementation = stock_implementation
        self.windows: list[tuple[int | None, int | None]] = []
        self._pools = pools
        self._capacity = capacity
        self._new_slots = np.concatenate([span.path[-span.new :] for span in spans])
        self._blocks = plan_blocks(spans)
        self._placed: dict[Hashable, tuple[Tensor, list[_PlacedBlock]]] = {}

    def attend(self, query: Tensor, key: Tensor, value: Tensor, kernel: Kernel, window: int | None) -> Tensor:
        """Takes `[1, heads, tokens, width]` and gives `[1, tokens, heads, width]`, as transformers does."""
        _, heads, tokens, _ = query.shape
        key_heads = key.shape[1]
        group = heads // key_heads
        new_slots, blocks = self._place(query, group, window)
        keys, values = self._next_pools(key, value)
        keys.index_copy_(0, new_slots, key[0].transpose(0, 1))
        values.index_copy_(0, new_slots, value[0].transpose(0, 1))
        # Heads that share a key head become more rows of one product, so that keys are never repeated.
        rows = query[0].unflatten(0, (key_heads, group)).transpose(1, 2).flatten(1, 2)[None]
        attended = [
            kernel(
                rows[:, :, queries],
                keys.index_select(0, slots).transpose(0, 1)[None],
                values.index_select(0, slots).transpose(0, 1)[None],
                mask,
            )
            for queries, slots, mask in blocks
        ]
        by_token = torch.cat(attended, dim=2)[0].unflatten(1, (tokens, group)).transpose(0, 1)
        return by_token.reshape(1, tokens, heads, -1).contiguous()

    def _next_pools(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        # Counting calls, not reading `layer_idx`, also serves a layer that attends twice.
        if self.layers_run == len(self._pools):
            keys = key.new_empty(self._capacity, key.shape[1], key.shape[3])
            values = value.new_empty(self._capacity, value.shape[1], value.shape[3])
            self._pools.append((keys, values))
        self.layers_run += 1
        return self._pools[self.layers_run - 1]

    def _place(self, query: Tensor, group: int, window: int | None) -> tuple[Tensor, list[_PlacedBlock]]:
        """Returns the new tokens' slots and the step's blocks, as tensors on the query's device.

        They are made once in a step for each window, and for each device that holds layers.
        """
        kind = (query.device, query.dtype, group, window)
        if kind not in self._placed:
            blocks = []
            for whole_block in self._blocks:
                block = whole_block.within(window)
                hidden = torch.as_tensor(~block.visible, device=query.device)
                mask = query.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
                rows = slice(block.queries.start * group, block.queries.stop * group)
                slots = _indices(block.slots, query.device)
                blocks.append(_PlacedBlock(rows, slots, mask.repeat_interleave(group, 0)))
            self._placed[kind] = _indices(self._new_slots, query.device), blocks
        return self._placed[kind]


_current_step: ContextVar[_Step] = ContextVar("step")


@contextmanager
def _attending_with(step: _Step, config: PretrainedConfig) -> Iterator[None]:
    """Sends the model's attention to `step`, for one forward pass only.

    Between steps the model is as it was, so that the stock path can use it and a caller can go on training it.
    """
    stock = config._attn_implementation
    token = _current_step.set(step)
    config._attn_implementation = IMPLEMENTATION
    try:
        yield
    finally:
        config._attn_implementation = stock
        _current_step.reset(token)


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
    step = _current_step.get()
    window = sliding_window or None
    step.windows.append((getattr(module, "layer_idx", None), window))
    # transformers' `sdpa` applies neither a cap nor sinks, and the answers must be the stock path's.
    kernel = Kernel(scaling, softcap, s_aux) if step.stock_implementation == "eager" else Kernel(scaling)
    return step.attend(query, key, value, kernel, window), None


AttentionInterface.register(IMPLEMENTATION, _attention)
