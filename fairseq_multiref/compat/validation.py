"""A hook for scores of a whole dev set. fairseq's own, post_validate, runs after it has looked for the best metric."""

from collections.abc import Callable
from typing import Any

from fairseq.trainer import Trainer

from .patching import command, wrap


def _maximise_scores(original: Callable[..., Any], trainer: Any, cfg: Any, task: Any, *rest: Any, **named: Any) -> None:
    """fairseq's default is to minimise, which would keep the worst checkpoint."""
    if any(cfg.checkpoint.best_checkpoint_metric in dev_set.keys for dev_set in getattr(task, "dev_sets", {}).values()):
        cfg.checkpoint.maximize_best_checkpoint_metric = True
        if "maximize_best_checkpoint_metric" in cfg.lr_scheduler:
            cfg.lr_scheduler.maximize_best_checkpoint_metric = True
    original(trainer, cfg, task, *rest, **named)


def _note_subset(original: Callable[..., Any], trainer: Any, subset: str, *rest: Any, **named: Any) -> Any:
    trainer.valid_subset = subset
    return original(trainer, subset, *rest, **named)


def _add_scores(
    original: Callable[..., Any], cfg: Any, trainer: Any, stats: dict[str, Any], tracking_best: bool
) -> Any:
    if dev_set := getattr(trainer.task, "dev_sets", {}).get(trainer.valid_subset):
        stats.update(dev_set.evaluate(trainer))
    return original(cfg, trainer, stats, tracking_best)


def install() -> None:
    wrap(Trainer, "__init__", _maximise_scores)
    wrap(Trainer, "get_valid_iterator", _note_subset)
    if train := command("train"):
        wrap(train, "get_valid_stats", _add_scores)
