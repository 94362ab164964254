"""A hook that tells `linear_over_epochs` how long an epoch is. fairseq has none for that."""

from collections.abc import Callable
from typing import Any

from fairseq import checkpoint_utils, utils
from fairseq.dataclass.configs import CheckpointConfig
from fairseq.trainer import Trainer

from ..training.schedule import LinearOverEpochs
from .patching import wrap


def _count_batches_per_bin(trainer: Trainer) -> list[int]:
    """Loads each of several data-bins once, to count its batches. Empty if there is only one data-bin."""
    if not trainer.task.has_sharded_data("train"):
        return []
    folders = utils.split_paths(trainer.cfg.task.data)
    epochs = range(1, min(len(folders), trainer.cfg.optimization.max_epoch) + 1)
    return [len(trainer.get_train_iterator(epoch, disable_iterator_cache=True)) for epoch in epochs]


def _plan_schedule(original: Callable[..., Any], cfg: CheckpointConfig, trainer: Trainer, **kwargs: Any) -> Any:
    """Loading the checkpoint, if there is one, is the step that gives a run its batches and its position in them."""
    if getattr(trainer.cfg.lr_scheduler, "_name", None) != "linear_over_epochs":
        return original(cfg, trainer, **kwargs)
    batches_per_bin = _count_batches_per_bin(trainer)  # first, so that the data-bin loaded last is the current epoch's
    extra_state, batches = original(cfg, trainer, **kwargs)
    schedule: LinearOverEpochs = trainer.lr_scheduler
    schedule.plan(
        trainer.get_num_updates(), batches.epoch, batches.iterations_in_epoch, batches_per_bin or [len(batches)]
    )
    trainer.lr_step_update()
    return extra_state, batches


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _plan_schedule)
