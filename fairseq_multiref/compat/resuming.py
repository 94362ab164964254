"""Patches for the training state that fairseq loses, or fails to set up, when it starts from a checkpoint."""

from collections.abc import Callable
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.dataclass.configs import CheckpointConfig
from fairseq.optim.fp16_optimizer import FP16Optimizer
from fairseq.optim.lr_scheduler.reduce_lr_on_plateau import ReduceLROnPlateauLRSchedule
from fairseq.trainer import Trainer

from .patching import wrap

_SCALER_COUNTERS = ("_iter", "_last_overflow_iter", "_last_rescale_iter", "_overflows_since_rescale")


def _load_with_ema(original: Callable[..., Any], trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
    """For a checkpoint without a moving average, fairseq starts one from weights that it has already deleted."""
    cfg = trainer.cfg.ema
    if not cfg.store_ema:
        return original(trainer, *args, **kwargs)
    cfg.store_ema = False
    extra_state = original(trainer, *args, **kwargs)
    cfg.store_ema = True
    ema = trainer.ema  # built now, as a copy of the loaded model
    if extra_state and "ema" in extra_state:
        ema.restore(extra_state["ema"])
        if cfg.ema_fp32:
            ema.build_fp32_params(extra_state.get("ema_fp32_params"))
    return extra_state


def _save_fp32_weights(original: Callable[..., Any], optimizer: FP16Optimizer) -> dict[str, Any]:
    """--fp16 sums its small steps in an fp32 copy of the weights, and fairseq saves only the rounded ones."""
    state = original(optimizer)
    state["fp32_weights"] = [weight.data for weight in optimizer.fp32_optimizer.params]
    if optimizer.scaler:
        state["scaler_counters"] = {name: getattr(optimizer.scaler, name) for name in _SCALER_COUNTERS}
    return state


def _load_fp32_weights(
    original: Callable[..., Any], optimizer: FP16Optimizer, state: dict[str, Any], *args: Any, **kwargs: Any
) -> None:
    original(optimizer, state, *args, **kwargs)
    if "fp32_weights" not in state:
        return
    half_dtype = optimizer.fp16_params[0].dtype
    for weight, saved in zip(optimizer.fp32_optimizer.params, state["fp32_weights"], strict=True):
        # The model's own weights win where they were changed since, as by averaging checkpoints.
        precise = saved.to(weight.device)
        unchanged = precise.to(half_dtype) == weight.data
        weight.data.copy_(torch.where(unchanged, precise, weight.data))
    if optimizer.scaler:
        vars(optimizer.scaler).update(state.get("scaler_counters", {}))


def _save_bad_epochs(original: Callable[..., Any], schedule: ReduceLROnPlateauLRSchedule) -> dict[str, Any]:
    """fairseq doesn't save how many epochs reduce_lr_on_plateau has waited for a better score."""
    return original(schedule) | {"num_bad_epochs": schedule.lr_scheduler.num_bad_epochs}


def _load_bad_epochs(
    original: Callable[..., Any], schedule: ReduceLROnPlateauLRSchedule, state: dict[str, Any]
) -> None:
    original(schedule, state)
    schedule.lr_scheduler.num_bad_epochs = state.get("num_bad_epochs", 0)


def _show_last_validation(original: Callable[..., Any], cfg: CheckpointConfig, trainer: Trainer, **kwargs: Any) -> Any:
    """fairseq saves an epoch's checkpoint before reduce_lr_on_plateau has seen that epoch's validation."""
    extra_state, batches = original(cfg, trainer, **kwargs)
    resumed = trainer.get_num_updates() > 0 and not cfg.reset_lr_scheduler
    if resumed and isinstance(trainer.lr_scheduler, ReduceLROnPlateauLRSchedule):
        position = extra_state["train_iterator"]
        if position["iterations_in_epoch"] == 0:
            trainer.lr_step(position["epoch"] - 1, extra_state.get("val_loss"))
    return extra_state, batches


def install() -> None:
    wrap(Trainer, "load_checkpoint", _load_with_ema)
    wrap(FP16Optimizer, "state_dict", _save_fp32_weights)
    wrap(FP16Optimizer, "load_state_dict", _load_fp32_weights)
    wrap(ReduceLROnPlateauLRSchedule, "state_dict", _save_bad_epochs)
    wrap(ReduceLROnPlateauLRSchedule, "load_state_dict", _load_bad_epochs)
    wrap(checkpoint_utils, "load_checkpoint", _show_last_validation)
