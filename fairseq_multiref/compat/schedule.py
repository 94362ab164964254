"""A learning rate that falls over a number of epochs. fairseq's schedulers are never told how long an epoch is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, List  # noqa: UP035

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from fairseq.trainer import Trainer
from omegaconf import II

from ..errors import InputError
from .patching import wrap


@dataclass
class LinearConfig(FairseqDataclass):
    warmup_updates: int = field(default=0, metadata={"help": "updates over which the rate rises from 0"})
    lr: List[float] = II("optimization.lr")  # noqa: UP006


@register_lr_scheduler("linear_over_epochs", dataclass=LinearConfig)
class LinearOverEpochs(FairseqLRScheduler):
    """Reaches 0 at the end of --max-epoch."""

    total = math.inf

    def step_update(self, num_updates: int) -> float:
        warmup = self.cfg.warmup_updates
        share = (
            num_updates / warmup if num_updates < warmup else 1 - (num_updates - warmup) / max(1, self.total - warmup)
        )
        self.optimizer.set_lr(self.cfg.lr[0] * max(0, share))
        return self.optimizer.get_lr()


def _count_updates(original: Callable[..., Any], trainer: Any, *rest: Any, **named: Any) -> Any:
    batches, cfg = original(trainer, *rest, **named), trainer.cfg
    if cfg.lr_scheduler._name == "linear_over_epochs":
        epochs, passes = cfg.optimization.max_epoch, cfg.optimization.update_freq
        if epochs <= 0:
            raise InputError("--lr-scheduler linear_over_epochs needs --max-epoch")
        updates = (math.ceil(len(batches) / passes[min(epoch, len(passes) - 1)]) for epoch in range(epochs))
        trainer.lr_scheduler.total = sum(updates)
        trainer.lr_step_update()
    return batches


def install() -> None:
    wrap(Trainer, "get_train_iterator", _count_updates)
