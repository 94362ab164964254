"""The precision of matrix products. The weights stay in fp32."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from ..errors import InputError


def has_bf16(device: torch.device) -> bool:
    """Whether the device computes in bf16 natively. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def product_dtype(precision: object, model: torch.nn.Module) -> torch.dtype:
    """The type in which to multiply the model's matrices, for a `precision` of fp32, bf16, int8 or auto.

    Weights that fairseq has already cast, as --fp16 does, keep their type.
    """
    weight = next(model.parameters())
    if precision == "int8":
        if not weight.is_cpu or weight.dtype != torch.float32 or not torch.cpu._is_avx2_supported():
            raise InputError("--precision int8 needs --cpu, fp32 weights and an x86 processor with AVX2")
        return torch.int8
    wants_bf16 = precision == "bf16" or (precision == "auto" and has_bf16(weight.device))
    if wants_bf16 and weight.dtype == torch.float32:
        return torch.bfloat16
    return weight.dtype


def autocast(precision: object, model: torch.nn.Module) -> AbstractContextManager[Any]:
    """A block in which the model's matrix products are in bf16, if `precision` asks for that."""
    weight = next(model.parameters())
    if product_dtype(precision, model) == torch.bfloat16 and weight.dtype != torch.bfloat16:
        return torch.autocast(weight.device.type, torch.bfloat16)
    return nullcontext()
