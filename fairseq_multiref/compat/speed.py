"""Settings that make training and decoding faster. They hold for the whole process."""

from collections.abc import Callable
from typing import Any

import torch
from fairseq.optim import OPTIMIZER_REGISTRY
from fairseq.trainer import Trainer
from omegaconf import DictConfig

from ..network.allocator import M_MMAP_MAX, M_MMAP_THRESHOLD, keep_freed_memory, mallopt
from ..network.kernel_cache import limit_kernel_cache
from ..training.optimizer import FairseqAdam
from ..training.workers import fork_workers
from .patching import command, wrap

# What fairseq-generate looks up in its configuration for each sentence. Nothing changes these during a run.
_READ_FOR_EACH_SENTENCE = {
    "common_eval": ["post_process", "quiet"],
    "generation": ["nbest", "print_alignment", "print_step", "retain_iter_history"],
}


def _with_quick_settings(original: Callable[..., Any], cfg: DictConfig, *args: Any) -> Any:
    """omegaconf's look-ups would take a fifth of a millisecond for each sentence. Plain attributes come before them."""
    for group_name, names in _READ_FOR_EACH_SENTENCE.items():
        group = vars(cfg)[group_name] = cfg[group_name]
        vars(group).update({name: group[name] for name in names})
    return original(cfg, *args)


def _limit_fragmentation(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
    """Each batch has new shapes, and oneDNN's cached kernels for the old ones would fragment the kept memory.

    The logits seldom fit into a free fragment, so they are mapped apart rather than added to the heap.
    """
    limit_kernel_cache(64)
    if mallopt(M_MMAP_THRESHOLD, 2**28):
        mallopt(M_MMAP_MAX, 2**16)
    original(*args, **kwargs)


def install() -> None:
    OPTIMIZER_REGISTRY["adam"] = FairseqAdam  # a second name for fused_adam, which has the same options and state
    wrap(Trainer, "__init__", _limit_fragmentation)
    generate = command("generate")
    if generate:
        wrap(generate, "_main", _with_quick_settings)
    keep_freed_memory()
    fork_workers()
    # On recent GPUs torch prefers cuDNN's attention, which compiles anew for each shape of batch.
    torch.backends.cuda.enable_cudnn_sdp(False)
