"""A faster order of operands for the linear layers of a decoding step on the CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

# Beyond this, copying the transposed result costs more than the order saves.
MOST_ROWS = 80
# The kernel takes this many rows at a time, and is so slow on a remainder that rows of zeros are cheaper.
ROWS_AT_A_TIME = 8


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
    count = len(rows)
    if not 0 < count <= MOST_ROWS or weight.ndim != 2 or torch.is_autocast_enabled("cpu"):
        return torch.nn.functional.linear(inputs, weight, bias)
    if count > ROWS_AT_A_TIME and count % ROWS_AT_A_TIME:
        rows = torch.nn.functional.pad(rows, (0, 0, 0, -count % ROWS_AT_A_TIME))
    product = (weight @ rows.T).T[:count].contiguous().view(*inputs.shape[:-1], -1)
    return product if bias is None else product.add_(bias)
