"""Patches that bound the memory of a pass, and let several processes go on after one has run out."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from fairseq.distributed import LegacyDistributedDataParallel, utils
from fairseq.trainer import Trainer

from ..errors import InputError
from ..training.batch import Sample
from ..training.data.dataset import MultiTargetDataset
from .patching import wrap

logger = logging.getLogger(__name__)


class _OutOfMemorySomewhere(Exception):
    """Raised in all processes at once, when one of them has run out of memory."""


def _split_large_batches(
    original: Callable[..., Any], trainer: Trainer, samples: list[Sample], *args: Any, **kwargs: Any
) -> Any:
    """Runs a batch with too many references in several passes. Their gradients add up, as with --update-freq."""
    dataset = trainer.task.datasets.get(trainer.cfg.dataset.train_subset)
    max_tokens = trainer.cfg.dataset.max_tokens
    if not max_tokens or not isinstance(dataset, MultiTargetDataset):
        return original(trainer, samples, *args, **kwargs)
    passes = []
    for sample in samples:
        passes += dataset.split_into_passes(sample, max_tokens)
    return original(trainer, passes, *args, **kwargs)


def _after_out_of_memory(original: Callable[..., Any], trainer: Trainer, error: Exception) -> None:
    """Makes the distributed wrapper usable again, or ends the run if it can't be."""
    original(trainer, error)
    if not trainer.use_distributed_wrapper or not trainer.model.training:
        return
    wrapper = trainer.model._modules["module"]
    if isinstance(wrapper, torch.nn.parallel.DistributedDataParallel):
        # The other processes are waiting inside their backward passes for this one's gradients.
        raise InputError("out of memory; lower --max-tokens, or use --ddp-backend legacy_ddp, which skips the update")
    if isinstance(wrapper, LegacyDistributedDataParallel):
        wrapper.accumulate_grads = False  # its no_sync() doesn't restore this after an error


def _agree_on_out_of_memory(
    original: Callable[..., Any], trainer: Trainer, logs: list[Any], *totals: Any, **kwargs: Any
) -> Any:
    """The process that ran out has no log to add to the others', and fairseq's sum over them would crash or hang."""
    if trainer.model.training:
        _, failed_passes, _ = totals
        failures = torch.tensor([failed_passes], device=trainer.device)
        if utils.all_reduce(failures, trainer.data_parallel_process_group).item():
            raise _OutOfMemorySomewhere
    return original(trainer, logs, *totals, **kwargs)


def _skip_failed_update(original: Callable[..., Any], trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
    """Skips an update in which any process ran out of memory, as fairseq does in a single process."""
    try:
        return original(trainer, *args, **kwargs)
    except _OutOfMemorySomewhere:
        logger.warning("a process ran out of memory, so all skip this update; lower --max-tokens if this is frequent")
        trainer.zero_grad()
        return None


def install() -> None:
    wrap(Trainer, "train_step", _split_large_batches)
    wrap(Trainer, "train_step", _skip_failed_update)
    wrap(Trainer, "_log_oom", _after_out_of_memory)
    wrap(Trainer, "_aggregate_logging_outputs", _agree_on_out_of_memory)
