"""Patches that make the second stage of multiref_two_stage count.

fairseq compares every validation of a run with all earlier ones. The two stages have different aims, so the
comparison starts afresh at the switch. These patches add two attributes to fairseq's objects:

- `model.updates_done`, the number of updates behind the weights, which the task passes on to the criterion;
- `trainer.compared_stage`, the stage that the best score so far belongs to.
"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.data.iterators import EpochBatchIterator
from fairseq.dataclass.configs import FairseqConfig
from fairseq.models import BaseFairseqModel
from fairseq.optim.lr_scheduler.reduce_lr_on_plateau import ReduceLROnPlateauLRSchedule
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from ..training.objective import AVERAGE_STAGE, Objective
from .checkpoints import patience
from .patching import command, wrap

logger = logging.getLogger(__name__)


def _stage(trainer: Trainer) -> int | None:
    """The stage that made the current weights. None unless the run has two."""
    objective = getattr(trainer.get_criterion(), "objective", None)
    if not isinstance(objective, Objective) or not objective.has_two_stages:
        return None
    return objective.stage_after(trainer.get_num_updates())


def _note_updates(original: Callable[..., Any], model: BaseFairseqModel, updates: int) -> None:
    """fairseq-validate tells only the model how long it was trained."""
    model.updates_done = updates
    original(model, updates)


def _begin_validation(original: Callable[..., Any], trainer: Trainer, epoch: int) -> None:
    """fairseq tells the model the count before each update, so at a validation it is one behind."""
    trainer.get_model().updates_done = trainer.get_num_updates()
    original(trainer, epoch)


def _save_stage(original: Callable[..., Any], trainer: Trainer) -> dict[str, Any]:
    state = original(trainer)
    stage = _stage(trainer)
    if stage is not None:
        state["extra_state"]["stage"] = stage
    return state


def _load_stage(original: Callable[..., Any], trainer: Trainer, path: str, *args: Any, **kwargs: Any) -> Any:
    extra_state = original(trainer, path, *args, **kwargs)
    resumed = trainer.get_num_updates() > 0
    trainer.compared_stage = extra_state.get("stage", AVERAGE_STAGE) if resumed else AVERAGE_STAGE
    return extra_state


def _forget_best(trainer: Trainer) -> None:
    """Clears the best score of checkpoint_best.pt, --keep-best-checkpoints, --patience and reduce_lr_on_plateau."""
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    patience().clear()
    if isinstance(trainer.lr_scheduler, ReduceLROnPlateauLRSchedule):
        plateau = trainer.lr_scheduler.lr_scheduler
        plateau.best, plateau.num_bad_epochs = plateau.mode_worse, 0
    cfg = trainer.cfg.checkpoint
    if cfg.keep_best_checkpoints > 0 and not cfg.no_save and trainer.should_save_checkpoint_on_current_rank:
        # fairseq ranks these files by the scores in their names.
        for path in list(Path(cfg.save_dir).glob(f"checkpoint.best_*{trainer.checkpoint_suffix}.pt")):
            path.replace(path.with_name(f"stage{trainer.compared_stage}.{path.name}"))


def _compare_within_stage(
    original: Callable[..., Any], cfg: FairseqConfig, trainer: Trainer, *args: Any, **kwargs: Any
) -> Any:
    """Runs after every update, so that no checkpoint is saved with the best score of another stage."""
    stage = _stage(trainer)
    if stage is not None and stage != trainer.compared_stage:
        logger.info(f"stage {stage} has begun: the best checkpoint and --patience start afresh")
        _forget_best(trainer)
        trainer.compared_stage = stage
    if stage == AVERAGE_STAGE:
        patience().clear()  # or it could end the run before the second stage
    return original(cfg, trainer, *args, **kwargs)


def _warn_if_in_first_stage(trainer: Trainer) -> None:
    if _stage(trainer) == AVERAGE_STAGE:
        switch = trainer.get_criterion().objective.first_stage_updates
        logger.warning(
            f"training ends after {trainer.get_num_updates():,} updates, so the second stage never began "
            f"(--first-stage-updates {switch}): this is a multiref_avg model. "
            "Lower --first-stage-updates or train for longer; with more GPUs, an epoch has fewer updates"
        )


def _warn_after_last_epoch(
    original: Callable[..., Any], cfg: FairseqConfig, trainer: Trainer, task: FairseqTask, batches: EpochBatchIterator
) -> Any:
    losses, should_stop = original(cfg, trainer, task, batches)
    if should_stop or batches.epoch == cfg.optimization.max_epoch:
        _warn_if_in_first_stage(trainer)
    return losses, should_stop


def _warn_at_min_lr(original: Callable[..., Any], trainer: Trainer, *args: Any, **kwargs: Any) -> float:
    """--stop-min-lr is the one other way for training to end."""
    rate = original(trainer, *args, **kwargs)
    if rate <= trainer.cfg.optimization.stop_min_lr:
        _warn_if_in_first_stage(trainer)
    return rate


def install() -> None:
    wrap(BaseFairseqModel, "set_num_updates", _note_updates)
    wrap(Trainer, "begin_valid_epoch", _begin_validation)
    wrap(Trainer, "state_dict", _save_stage)
    wrap(Trainer, "load_checkpoint", _load_stage)
    wrap(Trainer, "lr_step", _warn_at_min_lr)
    if train := command("train"):
        wrap(train, "validate_and_save", _compare_within_stage)
        wrap(train, "train", _warn_after_last_epoch)
