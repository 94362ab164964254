"""Dropout with cheap random numbers."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.modules import FairseqDropout
from torch import Tensor


def current_rate(module: FairseqDropout) -> float:
    """The module's dropout rate, or 0 when it is not training."""
    return module.p if module.training else 0.0


class _Masked(torch.autograd.Function):
    """`x * kept * scale`. It saves the mask as bytes, where autograd would save it in the input's type."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kept: Tensor, scale: float) -> Tensor:
        ctx.save_for_backward(kept)
        ctx.scale = scale
        return kept.to(x.dtype).mul_(x).mul_(scale)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (kept,) = ctx.saved_tensors
        return kept.to(gradient.dtype).mul_(gradient).mul_(ctx.scale), None, None


def dropout(x: Tensor, p: float) -> Tensor:
    """Zero each element of `x` with probability `p`, and scale the others up, as `F.dropout` does.

    On the CPU, torch spends a whole draw of its Mersenne Twister on each element. 16 bits of numpy's SFC64 are enough.
    """
    if p == 0:
        return x
    if not x.is_cpu or not 0 < p < 1:
        return F.dropout(x, p)
    seed = int(torch.randint(2**62, ()))  # so that fairseq's seed for each update decides
    draws = np.random.SFC64(seed).random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
    kept = torch.from_numpy((draws >= round(p * 2**16)).view(np.uint8)).view(x.shape)
    return _Masked.apply(x, kept, 1 / (1 - p))
