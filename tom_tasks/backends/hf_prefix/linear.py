"""Gives a CPU's float32 products to oneDNN.

torch gives them to MKL, which is half as fast on AMD's processors with AVX-512, and about as fast on those without.
"""

import platform
from functools import partial
from typing import Any

import torch
from torch import Tensor


def faster_products(model: torch.nn.Module) -> list[tuple[torch.nn.Module, str, Any]]:
    """A `forward` for each plain linear layer that gains by one."""
    is_usable = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    if not is_usable or platform.machine().lower() not in ("x86_64", "amd64"):
        return []
    return [(module, "forward", partial(_product, module)) for module in model.modules() if _is_plain(module)]


def _is_plain(module: torch.nn.Module) -> bool:
    """Anything that is quantized, sharded or offloaded is left alone."""
    return (
        type(module) is torch.nn.Linear
        and "forward" not in vars(module)
        and type(module.weight) is torch.nn.Parameter
        and module.weight.dtype == torch.float32
        and module.weight.is_cpu
    )


def _product(layer: torch.nn.Linear, inputs: Tensor) -> Tensor:
    if not inputs.numel():
        return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    return torch.nn.functional.linear(inputs.to_mkldnn(), layer.weight, layer.bias).to_dense()
