"""The fastest matrix products that torch has for each device and precision."""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .layers import joined

_USUAL_ROWS = 64  # a hint for how oneDNN lays out a weight


def _takes_onednn(x: Tensor) -> bool:
    """torch sends fp32 products to MKL, which runs at under half of oneDNN's rate on AMD processors."""
    if not x.is_cpu or not torch.backends.mkldnn.is_available():
        return False
    return x.dtype == torch.float32 or (x.dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """F.linear, without a gradient."""
    if weight.is_mkldnn or (x.dtype == torch.float32 and _takes_onednn(x)):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)


def _scales(rows: Tensor) -> Tensor:
    return rows.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(127)


def _rotation(width: int) -> Callable[[Tensor], Tensor]:
    """An orthogonal map of rows, by Hadamard blocks. Applied to both sides of a product, it changes nothing."""
    block = torch.ones(1, 1)
    while len(block) < math.gcd(width, 32):
        block = torch.kron(block, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
    return lambda rows: product(rows.reshape(-1, len(block)), block).view(rows.shape)


def _int8_layer(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """Each row of the weight and of the input has its own scale, so a token's result ignores the rest of the batch.

    A few of BART's features are twenty times the size of the others, which would be left with three bits. The
    rotation spreads them out first.
    """
    rotate = _rotation(weight.shape[1])
    weight = rotate(weight)
    scales = _scales(weight)
    packed = torch.ops.onednn.qlinear_prepack(
        weight.div_(scales).round_().to(torch.int8), [_USUAL_ROWS, weight.shape[1]]
    )
    scales, zeros, middle = scales[:, 0], torch.zeros(len(weight), dtype=torch.long), torch.tensor(128.5)

    def layer(x: Tensor) -> Tensor:
        steps = _scales(x := rotate(x))
        unsigned = torch.addcmul(middle, x, 1 / steps, out=x).to(torch.uint8)  # oneDNN is fast only for unsigned inputs
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return y.mul_(steps) if bias is None else torch.addcmul(bias, y, steps, out=y)

    return layer


class Frozen:
    """Linear layers for decoding. Each weight is converted and laid out once, when it is first used."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self._layers: dict[tuple[Any, ...], Callable[[Tensor], Tensor]] = {}

    def __call__(self, x: Tensor, *modules: Any) -> Tensor:
        if modules not in self._layers:
            self._layers[modules] = self._prepare(modules)
        return self._layers[modules](x)

    def _prepare(self, modules: tuple[Any, ...]) -> Callable[[Tensor], Tensor]:
        if self.dtype == torch.int8:
            return _int8_layer(*joined(modules, torch.float32))
        weight, bias = joined(modules, self.dtype)
        if _takes_onednn(weight):
            weight = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
        return lambda x: product(x.to(self.dtype), weight, bias)
