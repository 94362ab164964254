"""A checkpoint as data."""

import argparse
import pickle
import struct
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError

_UNZIPPED_MAGIC = torch.serialization.MAGIC_NUMBER.to_bytes(10, "little")  # of files from before torch 1.6

# Stock fairseq stores its options in a Namespace, and some metrics as numpy values.
torch.serialization.add_safe_globals(
    [
        argparse.Namespace,
        np.ndarray,
        np.dtype,
        np.dtypes.Float32DType,
        np.dtypes.Float64DType,
        np.dtypes.Int64DType,
        np.zeros(0).__reduce__()[0],  # type: ignore[list-item]
        np.float64().__reduce__()[0],  # type: ignore[list-item]
    ]
)


class WithoutInitialisation(torch.overrides.TorchFunctionMode):
    """For building a model whose weights are about to be loaded. Drawing random ones takes seconds."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return function(*args, **(kwargs or {}))


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """Runs none of the file's code. Weights are memory-mapped, so a look at the settings is quick."""
    truncated = InputError(f"{path}: the checkpoint is truncated")
    try:
        with open(path, "rb") as file:
            head = file.read(32)
        zipped = head.startswith(b"PK")
        if not head or (zipped and not zipfile.is_zipfile(path)):
            raise truncated
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=zipped)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, struct.error) as error:
        if _UNZIPPED_MAGIC in head and not isinstance(error, pickle.UnpicklingError):
            raise truncated from None
        raise InputError(f"{path}: not a checkpoint, or one that can't be loaded without running its code") from None
    if not isinstance(state, dict) or "model" not in state or not (state.get("cfg") or state.get("args")):
        raise InputError(f"{path}: not a fairseq checkpoint")
    return state


def model_settings(state: dict[str, Any]) -> dict[str, Any]:
    settings = state.get("args") or state["cfg"]["model"]
    return vars(settings) if isinstance(settings, argparse.Namespace) else settings


def fresh_checkpoint(cfg: dict[str, Any], weights: dict[str, Any], task_state: dict[str, Any]) -> dict[str, Any]:
    """The least that fairseq loads: a model with no training behind it."""
    return {
        "args": None,
        "cfg": cfg,
        "model": weights,
        "task_state": task_state,
        "optimizer_history": [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
