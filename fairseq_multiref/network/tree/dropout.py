"""Dropout with cheap random numbers."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def rate(module: Any) -> float:
    """That of a FairseqDropout module, now."""
    return module.p if module.training else 0.0


class _Masked(torch.autograd.Function):
    """Keeps the mask as bytes, where autograd would keep it in the input's type."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kept: Tensor, scale: float) -> Tensor:
        ctx.save_for_backward(kept)
        ctx.scale = scale
        return kept.to(x.dtype).mul_(x).mul_(scale)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.saved_tensors[0].to(gradient.dtype).mul_(gradient).mul_(ctx.scale), None, None


def dropout(x: Tensor, p: float) -> Tensor:
    """On the CPU, torch spends a whole Mersenne Twister draw on each element; 16 bits of SFC64 are enough."""
    if not 0 < p < 1 or x.device.type != "cpu":
        return F.dropout(x, p) if p else x
    seed = int(torch.randint(2**62, ()))  # so that fairseq's seed for each update decides
    draws = np.random.SFC64(seed).random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
    kept = torch.from_numpy((draws >= round(p * 2**16)).view(np.uint8)).view(x.shape)
    return _Masked.apply(x, kept, 1 / (1 - p))
