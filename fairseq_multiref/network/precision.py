"""The precision of matrix products. The weights stay in fp32."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from ..errors import InputError


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def product_dtype(precision: object, model: torch.nn.Module) -> torch.dtype:
    """`precision` is fp32, bf16, int8 or auto. Weights that fairseq has already cast keep their type."""
    weight = next(model.parameters())
    if precision == "int8":
        # Without VNNI, the processor's 16-bit partial sums can overflow.
        if not weight.is_cpu or weight.dtype != torch.float32 or not torch.cpu._is_vnni_supported():
            raise InputError("--precision int8 needs --cpu, fp32 weights and a processor with AVX-512 VNNI")
        return torch.int8
    wanted = precision == "bf16" or (precision == "auto" and has_bf16(weight.device))
    return torch.bfloat16 if wanted and weight.dtype == torch.float32 else weight.dtype


def autocast(precision: object, model: torch.nn.Module) -> AbstractContextManager[Any]:
    weight = next(model.parameters())
    if product_dtype(precision, model) == torch.bfloat16 != weight.dtype:
        return torch.autocast(weight.device.type, torch.bfloat16)
    return nullcontext()
