"""A hook for scores of a whole dev set. fairseq's own, post_validate, runs after it has looked for the best metric."""

from collections.abc import Callable
from typing import Any

from fairseq.dataclass.configs import FairseqConfig
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from ..training.validation import DevSet
from .patching import command, wrap


def _dev_sets(task: FairseqTask) -> dict[str, DevSet]:
    """By subset, the sets that --eval-metric scores. fairseq's own tasks have none."""
    return getattr(task, "dev_sets", {})


def _maximise_scores(
    original: Callable[..., Any], trainer: Trainer, cfg: FairseqConfig, task: FairseqTask, *args: Any, **kwargs: Any
) -> None:
    """fairseq minimises --best-checkpoint-metric by default. For a score, that would keep the worst checkpoint."""
    metric = cfg.checkpoint.best_checkpoint_metric
    if any(metric in dev_set.keys for dev_set in _dev_sets(task).values()):
        cfg.checkpoint.maximize_best_checkpoint_metric = True
        if "maximize_best_checkpoint_metric" in cfg.lr_scheduler:
            cfg.lr_scheduler.maximize_best_checkpoint_metric = True
    original(trainer, cfg, task, *args, **kwargs)


def _note_subset(original: Callable[..., Any], trainer: Trainer, subset: str, *args: Any, **kwargs: Any) -> Any:
    """The function that `_add_scores` patches is not told which subset it reports."""
    trainer.valid_subset = subset
    return original(trainer, subset, *args, **kwargs)


def _add_scores(
    original: Callable[..., Any], cfg: FairseqConfig, trainer: Trainer, stats: dict[str, Any], tracking_best: bool
) -> Any:
    dev_set = _dev_sets(trainer.task).get(trainer.valid_subset)
    if dev_set is not None:
        stats.update(dev_set.evaluate(trainer))
    return original(cfg, trainer, stats, tracking_best)


def install() -> None:
    wrap(Trainer, "__init__", _maximise_scores)
    wrap(Trainer, "get_valid_iterator", _note_subset)
    if train := command("train"):
        wrap(train, "get_valid_stats", _add_scores)
