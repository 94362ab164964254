"""Mixed precision: bf16 arithmetic on fp32 weights."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(precision: object, model: torch.nn.Module) -> AbstractContextManager[Any]:
    """`precision` is fp32, bf16 or auto. Weights that fairseq has already cast are left to it."""
    weight = next(model.parameters())
    if weight.dtype == torch.float32 and (precision == "bf16" or (precision == "auto" and has_bf16(weight.device))):
        return torch.autocast(weight.device.type, torch.bfloat16)
    return nullcontext()
