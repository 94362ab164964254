"""Patches to fairseq's distributed training.

When an epoch's batches don't divide evenly among the processes, fairseq gives those that are short an empty batch, and
runs a dummy batch in its place, whose gradients it ignores.
"""

import importlib
from collections.abc import Callable
from typing import Any

import torch
from fairseq.distributed import utils
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from ..training.batch import Sample
from .patching import wrap


def _put_dummies_first(
    original: Callable[..., Any], trainer: Trainer, samples: list[Sample], *args: Any, **kwargs: Any
) -> Any:
    """If an update's last batch is a dummy, fairseq zeroes the process's sample size but keeps its gradients."""
    dummies = [sample for sample in samples if not sample]
    real = [sample for sample in samples if sample]
    return original(trainer, dummies + real, *args, **kwargs)


def _discount_dummy(original: Callable[..., Any], task: FairseqTask, *args: Any, **kwargs: Any) -> Any:
    """fairseq would count a dummy that is not the last batch in the update's sample size and log."""
    loss, sample_size, log = original(task, *args, **kwargs)
    if kwargs.get("ignore_grad"):
        return loss, 0, {key: value * 0 for key, value in log.items()}
    return loss, sample_size, log


def _allow_ddp_on_cpu(original: Callable[..., Any], module: torch.nn.Module, **kwargs: Any) -> Any:
    """fairseq always passes device ids, which DDP refuses for a model on the CPU."""
    if next(module.parameters()).is_cpu:
        kwargs |= {"device_ids": None, "output_device": None}
    return original(module, **kwargs)


def _broadcast_object(original: object, value: object, source_rank: int, group: Any, device: torch.device) -> object:
    """On a resume, fairseq broadcasts its configuration by way of torch.load, which weights_only now refuses."""
    objects = [value]
    torch.distributed.broadcast_object_list(objects, source_rank, group, device)
    return objects[0]


def install() -> None:
    wrap(Trainer, "train_step", _put_dummies_first)
    wrap(FairseqTask, "train_step", _discount_dummy)
    model_wrappers = importlib.import_module("fairseq.models.distributed_fairseq_model")
    wrap(model_wrappers, "DistributedDataParallel", _allow_ddp_on_cpu)
    wrap(utils, "_broadcast_object_slow", _broadcast_object)
