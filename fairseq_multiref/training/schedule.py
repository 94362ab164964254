"""A learning rate that falls over a number of epochs. fairseq's schedulers are never told how long an epoch is."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, List  # noqa: UP035

from fairseq import checkpoint_utils, utils
from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from fairseq.trainer import Trainer
from omegaconf import II

from ..compat.patching import wrap
from ..errors import InputError

logger = logging.getLogger(__name__)


@dataclass
class LinearConfig(FairseqDataclass):
    warmup_updates: int = field(default=0, metadata={"help": "updates over which the rate rises from 0"})
    lr: List[float] = II("optimization.lr")  # noqa: UP006


@register_lr_scheduler("linear_over_epochs", dataclass=LinearConfig)
class LinearOverEpochs(FairseqLRScheduler):
    """Reaches 0 at the end of --max-epoch or at --max-update, whichever comes first."""

    total = math.inf

    def step_update(self, num_updates: int) -> float:
        warmup = self.cfg.warmup_updates
        share = (
            num_updates / warmup if num_updates < warmup else 1 - (num_updates - warmup) / max(1, self.total - warmup)
        )
        self.optimizer.set_lr(self.cfg.lr[0] * max(0, share))
        return self.optimizer.get_lr()


def _batches_per_folder(trainer: Trainer) -> list[int]:
    """With several data-bins, epochs take them in turn. Empty for a single one, which need not be loaded twice."""
    if not trainer.task.has_sharded_data("train"):
        return []
    folders = utils.split_paths(trainer.cfg.task.data)[: trainer.cfg.optimization.max_epoch]
    return [len(trainer.get_train_iterator(epoch, disable_iterator_cache=True)) for epoch in range(1, len(folders) + 1)]


def _updates_left(optimization: Any, batches: Any, batches_per_folder: list[int]) -> int:
    """From the position of `batches` to the end of --max-epoch."""
    updates = 0
    for epoch in range(batches.epoch, optimization.max_epoch + 1):
        count = batches_per_folder[(epoch - 1) % len(batches_per_folder)]
        if epoch == batches.epoch:
            count -= batches.iterations_in_epoch
        passes = optimization.update_freq[min(epoch, len(optimization.update_freq)) - 1]
        updates += math.ceil(count / passes)
    return updates


def _plan_updates(original: Callable[..., Any], cfg: Any, trainer: Trainer, **named: Any) -> Any:
    """Counts on from the updates done, since a run may be resumed with other batches or more processes."""
    if getattr(trainer.cfg.lr_scheduler, "_name", None) != "linear_over_epochs":
        return original(cfg, trainer, **named)
    optimization = trainer.cfg.optimization
    if optimization.max_epoch <= 0 and optimization.max_update <= 0:
        raise InputError("--lr-scheduler linear_over_epochs needs --max-epoch or --max-update")
    batches_per_folder = _batches_per_folder(trainer)
    extra_state, batches = original(cfg, trainer, **named)

    total = optimization.max_update or math.inf
    if optimization.max_epoch > 0:
        left = _updates_left(optimization, batches, batches_per_folder or [len(batches)])
        total = min(total, trainer.get_num_updates() + left)
    if total <= trainer.cfg.lr_scheduler.warmup_updates:
        logger.warning(
            f"training ends after {total:,} updates, within --warmup-updates, so the rate never reaches --lr"
        )
    trainer.lr_scheduler.total = total
    trainer.lr_step_update()
    return extra_state, batches


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _plan_updates)
