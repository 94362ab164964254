"""Patches that bound the memory of a pass, and let several processes go on after one has run out."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from fairseq.distributed import LegacyDistributedDataParallel, utils
from fairseq.trainer import Trainer

from ..errors import InputError
from .patching import wrap

logger = logging.getLogger(__name__)


class _OutOfMemorySomewhere(Exception):
    """Raised in all processes at once."""


def _split_large_batches(
    original: Callable[..., Any], trainer: Trainer, samples: list[Any], *rest: Any, **named: Any
) -> Any:
    """The parts' gradients add up, as with --update-freq, so the update stays the same."""
    dataset = trainer.task.datasets.get(trainer.cfg.dataset.train_subset)
    max_tokens = trainer.cfg.dataset.max_tokens
    if max_tokens and hasattr(dataset, "passes"):
        samples = [part for sample in samples for part in dataset.passes(sample, max_tokens)]
    return original(trainer, samples, *rest, **named)


def _after_out_of_memory(original: Callable[..., Any], trainer: Trainer, error: Exception) -> None:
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
    original: Callable[..., Any], trainer: Trainer, logs: list[Any], *totals: Any, **named: Any
) -> Any:
    """The process that ran out has no log to add to the others', and fairseq's sum over them would crash or hang."""
    if trainer.model.training:
        _, failed_passes, _ = totals
        failures = torch.tensor([failed_passes], device=trainer.device)
        if utils.all_reduce(failures, trainer.data_parallel_process_group).item():
            raise _OutOfMemorySomewhere
    return original(trainer, logs, *totals, **named)


def _skip_failed_update(original: Callable[..., Any], trainer: Trainer, *rest: Any, **named: Any) -> Any:
    """As fairseq does in a single process."""
    try:
        return original(trainer, *rest, **named)
    except _OutOfMemorySomewhere:
        logger.warning("a process ran out of memory, so all skip this update; lower --max-tokens if this is frequent")
        trainer.zero_grad()
        return None


def install() -> None:
    wrap(Trainer, "train_step", _split_large_batches)
    wrap(Trainer, "train_step", _skip_failed_update)
    wrap(Trainer, "_log_oom", _after_out_of_memory)
    wrap(Trainer, "_aggregate_logging_outputs", _agree_on_out_of_memory)
