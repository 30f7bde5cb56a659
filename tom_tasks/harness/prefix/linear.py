"""A faster order of operands for the linear layers of a decoding step on the CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

# Beyond this, copying the transposed result costs about what the order saves.
MOST_ROWS = 256


class WeightsFirst(TorchFunctionMode):
    """Computes `x @ W.T` as `(W @ x.T).T`, which torch's float32 CPU kernel does faster for few rows."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is torch.nn.functional.linear and not kwargs and all(map(_is_plain, args)):
            return _linear(*args)
        return func(*args, **kwargs or {})


def _is_plain(operand: Any) -> bool:
    """Quantized and sharded weights are subclasses, with kernels of their own."""
    return operand is None or (
        type(operand) in (Tensor, torch.nn.Parameter) and operand.is_cpu and operand.dtype == torch.float32
    )


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    rows = inputs.reshape(-1, inputs.shape[-1])
    if not 0 < len(rows) <= MOST_ROWS or weight.ndim != 2 or torch.is_autocast_enabled("cpu"):
        return torch.nn.functional.linear(inputs, weight, bias)
    product = (weight @ rows.T).T.contiguous().view(*inputs.shape[:-1], -1)
    return product if bias is None else product.add_(bias)
