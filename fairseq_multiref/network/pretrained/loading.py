"""A task and a model from a checkpoint alone, without its data-bin."""

import warnings
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils

from ...errors import InputError
from ...tasks import MultirefTask
from ...tasks.config import MultirefTaskConfig, Precision, Rerank
from ..vocabulary import Vocabulary


def load_model(path: str | Path, **options: Any) -> tuple[MultirefTask, Any]:
    """`options` are the task's. The model is on the CPU, and set for evaluation."""
    for name, choices in (("precision", Precision), ("rerank", Rerank)):
        if options.get(name) not in (None, *choices.__members__):
            raise InputError(f"{name} must be one of {', '.join(choices.__members__)}, not {options[name]!r}")
    try:
        task = MultirefTask(MultirefTaskConfig(**options), Vocabulary.like(path))
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of fairseq's use of torch
            (model,), _ = checkpoint_utils.load_model_ensemble([str(path)], task=task)
    except InputError:
        raise
    except Exception as error:  # fairseq asserts, and each tokenizer's library has its own errors
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise InputError(f"{path}: the checkpoint is damaged, or its model is not fairseq's own ({reason})") from None
    return task, model.eval()
