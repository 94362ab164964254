"""Patches to fairseq's distributed training."""

import importlib
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from fairseq.distributed import utils
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from .patching import wrap

T = TypeVar("T")


def as_forward(model: Any, run: Callable[[Any], T]) -> T:
    """`run(bare model)`, as the model's forward pass: DDP only shares the gradients of what went through that."""
    inner = model
    while "module" in inner._modules:
        inner = inner._modules["module"]
    inner.forward = lambda _: run(inner)
    try:
        return model(None)
    finally:
        del inner.forward


def _real_batches_last(
    original: Callable[..., Any], trainer: Trainer, samples: list[Any], *rest: Any, **named: Any
) -> Any:
    """If an update's last batch is a dummy, fairseq zeroes the process's sample size but keeps its gradients."""
    return original(trainer, sorted(samples, key=bool), *rest, **named)


def _discount_dummy(original: Callable[..., Any], task: object, *rest: Any, **named: Any) -> Any:
    """A dummy that is not last would be counted."""
    loss, size, log = original(task, *rest, **named)
    return (loss, 0, {key: value * 0 for key, value in log.items()}) if named.get("ignore_grad") else (loss, size, log)


def _ddp(original: Callable[..., Any], module: torch.nn.Module, **named: Any) -> Any:
    """DDP refuses device ids for a model on the CPU."""
    if next(module.parameters()).device.type == "cpu":
        named |= {"device_ids": None, "output_device": None}
    return original(module, **named)


def _broadcast(original: object, value: Any, source: int, group: Any, device: torch.device) -> Any:
    """Resuming broadcasts a configuration with torch.load, which weights_only now refuses."""
    box = [value]
    torch.distributed.broadcast_object_list(box, source, group, device)
    return box[0]


def install() -> None:
    wrap(Trainer, "train_step", _real_batches_last)
    wrap(FairseqTask, "train_step", _discount_dummy)
    wrap(importlib.import_module("fairseq.models.distributed_fairseq_model"), "DistributedDataParallel", _ddp)
    wrap(utils, "_broadcast_object_slow", _broadcast)
