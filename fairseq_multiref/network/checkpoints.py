"""Reading a fairseq checkpoint as plain data, without running any of its code. Needs no fairseq."""

import argparse
import pickle
import struct
import zipfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError

Checkpoint = dict[str, Any]  # as fairseq saves it: "model" has the weights, "cfg" the settings, and so on

_UNZIPPED_MAGIC = torch.serialization.MAGIC_NUMBER.to_bytes(10, "little")  # of files from before torch 1.6

# Stock fairseq stores its options in a Namespace, and some metrics as numpy values.
STOCK_TYPES: list[Any] = [
    argparse.Namespace,
    np.ndarray,
    np.dtype,
    np.dtypes.Float32DType,
    np.dtypes.Float64DType,
    np.dtypes.Int64DType,
    np.zeros(0).__reduce__()[0],
    np.float64().__reduce__()[0],
]


class WithoutInitialisation(torch.overrides.TorchFunctionMode):
    """A block in which to build a model whose weights are about to be loaded. Drawing random ones takes seconds."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return function(*args, **(kwargs or {}))


def _allowing_stock_types() -> AbstractContextManager[None]:
    """A block in which `torch.load` accepts the harmless types that stock fairseq stores beside the weights."""
    allowed = torch.serialization.get_safe_globals()  # these must still be allowed after the block
    return torch.serialization.safe_globals([kind for kind in STOCK_TYPES if kind not in allowed])


def _unpickle(path: str | Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        with _allowing_stock_types():
            return torch.load(path, map_location="cpu", weights_only=True, mmap=True)


def read_checkpoint(path: str | Path) -> Checkpoint:
    """Load the checkpoint at `path`. Its weights are memory-mapped, so a look at the settings is quick.

    Raises InputError for a file that is missing, truncated or no checkpoint, or that holds code.
    """
    try:
        with open(path, "rb") as file:
            head = file.read(32)
        if _UNZIPPED_MAGIC in head:
            raise InputError(
                f"{path}: torch can't safely load this format, from before torch 1.6. If you trust the file, "
                "convert it in Python: torch.save(torch.load(OLD, weights_only=False), NEW)"
            )
        if not head or (head.startswith(b"PK") and not zipfile.is_zipfile(path)):
            raise InputError(f"{path}: the checkpoint is truncated")
        state = _unpickle(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, struct.error:
        raise InputError(f"{path}: not a checkpoint, or one that can't be loaded without running its code") from None
    if not isinstance(state, dict) or "model" not in state or not (state.get("cfg") or state.get("args")):
        raise InputError(f"{path}: not a fairseq checkpoint")
    return state


def model_settings(state: Checkpoint) -> dict[str, Any]:
    """The options from which fairseq builds the checkpoint's model."""
    settings = state.get("args") or state["cfg"]["model"]
    return vars(settings) if isinstance(settings, argparse.Namespace) else settings


def task_state(state: Checkpoint) -> dict[str, Any]:
    """What the task stored in the checkpoint. Empty for one that was trained without this plugin."""
    return state.get("task_state") or {}


def without_optimizer(state: Checkpoint) -> Checkpoint:
    """The checkpoint without the optimizer's state, which is two thirds of its size."""
    return {key: value for key, value in state.items() if key != "last_optimizer_state"}


def fresh_checkpoint(cfg: dict[str, Any], weights: dict[str, Any], task_state: dict[str, Any]) -> Checkpoint:
    """The smallest checkpoint that fairseq loads: a model with no training behind it."""
    return {
        "args": None,
        "cfg": cfg,
        "model": weights,
        "task_state": task_state,
        "optimizer_history": [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
