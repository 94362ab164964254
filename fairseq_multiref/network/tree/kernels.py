"""The fastest matrix products that torch has for each device and precision, and linear layers for decoding."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import TensorMap, joined_weights

_TYPICAL_ROWS = 64  # of an input; a hint for how oneDNN lays out a weight
_MAX_ROTATION_BLOCK = 32


def _suits_onednn(x: Tensor) -> bool:
    """Whether oneDNN can multiply `x`. torch sends fp32 products to MKL, at under half the rate on AMD processors."""
    if not x.is_cpu or not torch.backends.mkldnn.is_available():
        return False
    if x.dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return x.dtype == torch.float32


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear(x, weight, bias)`, without a gradient."""
    if weight.is_mkldnn or (x.dtype == torch.float32 and _suits_onednn(x)):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)


def _scales(rows: Tensor, largest: int) -> Tensor:
    """The scales [rows, 1] that make each row's largest magnitude `largest`."""
    return rows.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(largest)


def _rotation(width: int) -> TensorMap:
    """An orthogonal map of rows, by Hadamard blocks. Applied to both sides of a product, it changes nothing."""
    block = torch.ones(1, 1)
    while len(block) < math.gcd(width, _MAX_ROTATION_BLOCK):
        block = torch.kron(block, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
    return lambda rows: (rows.reshape(-1, len(block)) @ block).view(rows.shape)


def _int8_layer(weight: Tensor, bias: Tensor | None) -> TensorMap:
    """A linear layer from fp32 to fp32 whose product is in 8 bits.

    Each row of the weight and of the input has its own scale, so a token's result doesn't depend on the rest of the
    batch. A few of BART's features are twenty times the size of the others, which would be left with three bits. The
    rotation spreads them out first.
    """
    rotate = _rotation(weight.shape[1])
    weight = rotate(weight)
    # Without VNNI, the processor adds pairs of products in 16 bits. Those sums only fit if the weights have 7 bits.
    weight_scales = _scales(weight, largest=127 if torch.cpu._is_vnni_supported() else 63)
    quantized = weight.div_(weight_scales).round_().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(quantized, [_TYPICAL_ROWS, weight.shape[1]])
    weight_scales = weight_scales[:, 0]
    weight_zero_points = torch.zeros(len(weight), dtype=torch.long)
    # oneDNN is fast only for unsigned inputs, so they are shifted by 128. This bias takes that out again. Told of a
    # zero point, oneDNN would work the same sums out anew in each call.
    unshift = -128 * quantized.sum(1) * weight_scales

    def layer(x: Tensor) -> Tensor:
        x = rotate(x)
        input_scales = _scales(x, largest=127)
        unsigned = x.mul_(1 / input_scales).add_(128.5).to(torch.uint8)  # the half makes the cast round
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 0, packed, weight_scales, weight_zero_points, unshift, 1.0, 0, torch.float32, "none", [], ""
        )
        if bias is None:
            return y.mul_(input_scales)
        return torch.addcmul(bias, y, input_scales, out=y)

    return layer


class Frozen:
    """A `Linear` for decoding, with products in `dtype`. Each weight is converted and laid out once, on first use."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self._layers: dict[tuple[nn.Linear, ...], TensorMap] = {}

    def __call__(self, x: Tensor, *modules: nn.Linear) -> Tensor:
        if modules not in self._layers:
            self._layers[modules] = self._prepare(modules)
        return self._layers[modules](x)

    def release_originals(self, model: nn.Module) -> None:
        """Empty each of the `model`'s weights of which this has a copy. Only this `Linear` can run the model then.

        A weight that is also a table of embeddings stays.
        """
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        copied = {module for modules in self._layers for module in modules}
        for module in copied.intersection(model.modules()):
            if isinstance(module.weight, nn.Parameter) and module.weight not in tables:
                module.weight = nn.Parameter(module.weight.new_empty(0))

    def _prepare(self, modules: tuple[nn.Linear, ...]) -> TensorMap:
        if self.dtype == torch.int8:
            return _int8_layer(*joined_weights(modules, torch.float32))
        weight, bias = joined_weights(modules, self.dtype)
        if _suits_onednn(weight):
            weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
        return lambda x: product(x.to(self.dtype), weight, bias)
