"""`--lr-scheduler linear_over_epochs`: a linear warm-up, then a linear fall to 0 at the end of training."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import List  # noqa: UP035

from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from ..errors import InputError

logger = logging.getLogger(__name__)


@dataclass
class LinearConfig(FairseqDataclass):
    warmup_updates: int = field(default=0, metadata={"help": "updates over which the rate rises from 0"})
    lr: List[float] = II("optimization.lr")  # noqa: UP006
    max_epoch: int = II("optimization.max_epoch")
    max_update: int = II("optimization.max_update")
    update_freq: List[int] = II("optimization.update_freq")  # noqa: UP006


@register_lr_scheduler("linear_over_epochs", dataclass=LinearConfig)
class LinearOverEpochs(FairseqLRScheduler):
    """Reaches 0 at the end of --max-epoch or at --max-update, whichever comes first.

    fairseq tells no scheduler how long an epoch is, so compat/schedule.py does, by calling `plan`.
    """

    def __init__(self, cfg: LinearConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        if cfg.max_epoch <= 0 and cfg.max_update <= 0:
            raise InputError("--lr-scheduler linear_over_epochs needs --max-epoch or --max-update")
        self.total_updates = cfg.max_update or math.inf

    def plan(self, updates_done: int, epoch: int, batches_done: int, batches_per_bin: Sequence[int]) -> None:
        """Sets the update at which the rate reaches 0.

        It counts on from the run's position, since a run may be resumed with other batches or more processes.

        Args:
            updates_done: The number of updates so far.
            epoch: The current epoch, from 1.
            batches_done: The number of its batches that this process has trained on.
            batches_per_bin: This process's number of batches in each data-bin. Epochs take the data-bins in turn.
        """
        if self.cfg.max_epoch > 0:
            updates = updates_done
            for coming_epoch in range(epoch, self.cfg.max_epoch + 1):
                batches = batches_per_bin[(coming_epoch - 1) % len(batches_per_bin)]
                if coming_epoch == epoch:
                    batches -= batches_done
                updates += math.ceil(batches / self._batches_per_update(coming_epoch))
            self.total_updates = min(self.total_updates, updates)
        if self.total_updates <= self.cfg.warmup_updates:
            logger.warning(
                f"training ends after {self.total_updates:,} updates, within --warmup-updates, "
                "so the rate never reaches --lr"
            )

    def _batches_per_update(self, epoch: int) -> int:
        """--update-freq may have a value for each epoch. Its last holds for the remaining ones."""
        return self.cfg.update_freq[min(epoch, len(self.cfg.update_freq)) - 1]

    def step_update(self, num_updates: int) -> float:
        warmup = self.cfg.warmup_updates
        if num_updates < warmup:
            factor = num_updates / warmup
        else:
            factor = max(0, 1 - (num_updates - warmup) / max(1, self.total_updates - warmup))
        self.optimizer.set_lr(self.cfg.lr[0] * factor)
        return self.optimizer.get_lr()
