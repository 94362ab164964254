"""Patches to the cost of an update."""

import ctypes
import math
import platform
from collections.abc import Callable
from typing import Any

import torch
from fairseq.optim.adam import Adam
from fairseq.trainer import Trainer
from torch.optim.adamw import adamw

from ..network.kernel_cache import limit_kernel_cache
from .patching import wrap

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4


@torch.no_grad()
def _fused_step(original: Callable[..., Any], optimizer: Any, closure: Any = None) -> Any:
    """fairseq's Adam makes seven passes over the weights. torch's fused one makes one, on the same state."""
    groups = [(group, [p for p in group["params"] if p.grad is not None]) for group in optimizer.param_groups]
    weights = [weight for _, some in groups for weight in some]
    steps = {optimizer.state[weight].get("step", 0) for weight in weights}
    ordinary = all(
        p.dtype == torch.float32 and p.grad.layout == torch.strided and (p.is_cpu or p.is_cuda) for p in weights
    )
    if closure or not ordinary or len(steps) != 1 or any(group.get("amsgrad") for group, _ in groups):
        return original(optimizer, closure)
    (done,) = steps
    for group, some in groups:
        states = [optimizer.state[weight] for weight in some]
        for weight, state in zip(some, states, strict=True):
            state.update({} if done else {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")})
            state["step"] = done + 1
        beta1, beta2 = group["betas"]
        adamw(
            some,
            [weight.grad.contiguous() for weight in some],
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [],
            [torch.full((), float(done), device=weight.device) for weight in some],
            fused=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            eps=group["eps"] / math.sqrt(1 - beta2 ** (done + 1)),  # fairseq adds it before the bias correction
            maximize=False,
        )
    return None


def _mallopt(option: int, value: int) -> bool:
    """Whether it was set. With a GPU, the tensors are elsewhere."""
    applies = platform.libc_ver()[0] == "glibc" and not torch.cuda.is_available()
    return applies and bool(ctypes.CDLL(None).mallopt(option, value))


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and the next one then faults in page by page."""
    _mallopt(_M_MMAP_MAX, 0)
    _mallopt(_M_TRIM_THRESHOLD, -1)


def _limit_fragments(original: Callable[..., Any], *arguments: Any, **named: Any) -> None:
    """Each batch has new shapes, and oneDNN's kernels for the old ones would split the kept memory into pieces.

    The logits, which seldom fit a piece, are mapped apart rather than added to the heap.
    """
    limit_kernel_cache(64)
    if _mallopt(_M_MMAP_THRESHOLD, 2**28):
        _mallopt(_M_MMAP_MAX, 2**16)
    original(*arguments, **named)


def install() -> None:
    wrap(Adam, "step", _fused_step)
    wrap(Trainer, "__init__", _limit_fragments)
    _keep_freed_memory()
    # On recent GPUs torch prefers cuDNN's attention, which compiles anew for each shape of batch.
    torch.backends.cuda.enable_cudnn_sdp(False)
