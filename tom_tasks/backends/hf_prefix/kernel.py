"""Softmax attention of one stack of blocks, as a layer asks for it."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


@dataclass(frozen=True)
class Kernel:
    scale: float | None = None
    soft_cap: float | None = None
    sinks: Tensor | None = None
    """For each head, a score that takes part in the softmax and has no value."""

    def __call__(self, rows: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        """`rows` is `[blocks, key heads, tokens * group, width]`: each token's heads that share a key head."""
        if self.soft_cap is None and self.sinks is None:
            return scaled_dot_product_attention(rows, keys, values, attn_mask=mask, scale=self.scale)
        scale = rows.shape[-1] ** -0.5 if self.scale is None else self.scale
        scores = (rows @ keys.mT).mul_(scale)
        if self.soft_cap is not None:
            scores.div_(self.soft_cap).tanh_().mul_(self.soft_cap)
        scores += mask
        if self.sinks is not None:
            by_key_head = self.sinks.reshape(keys.shape[1], -1)
            by_row = by_key_head.repeat(1, rows.shape[2] // by_key_head.shape[1])
            scores = torch.cat([scores, by_row[:, :, None].to(scores).expand(len(rows), -1, -1, -1)], dim=-1)
        weights = scores.softmax(dim=-1, dtype=torch.float32)[..., : keys.shape[2]]
        return weights.to(values.dtype) @ values
