"""Patches to how fairseq saves, loads and resumes."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unittest import mock

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.models import ARCH_CONFIG_REGISTRY
from fairseq.trainer import Trainer

from ..errors import InputError
from ..network.checkpoints import STOCK_TYPES, model_settings, read_checkpoint
from ..network.settings import is_code
from .patching import command, wrap


def _eval_setting(text: str) -> Any:
    """Stands for `eval` in fairseq's modules, which pass it settings, a checkpoint's too."""
    text = str.strip(text)  # a TypeError for other types, which fairseq relies on
    if not is_code(text):
        with suppress(NameError, AttributeError):
            return eval(text, {"__builtins__": {}})
    raise InputError(f"the setting {text[:60]!r} is code, not a value, and won't be run")


def _load(original: Callable[..., Any], path: str, *rest: Any, **named: Any) -> Any:
    """Hand fairseq a checkpoint that `read_checkpoint` has loaded: memory-mapped, and refused with a clear message.

    fairseq would read the optimizer's state even to decode, and pass on torch's advice to turn weights_only off.
    """
    state = read_checkpoint(PathManager.get_local_path(path))
    settings = model_settings(state)
    if not state.get("args") and settings.get("_name") in ARCH_CONFIG_REGISTRY:
        state["cfg"]["model"] = Namespace(**settings)  # the inverse of _plain_state
    with mock.patch("torch.load", return_value=state):
        return original(path, *rest, **named)


def _plain_state(original: Callable[..., Any], trainer: Trainer) -> dict[str, Any]:
    """Save the model's settings as a dict, not a Namespace, so that any program loads them under weights_only."""
    state = original(trainer)
    if isinstance(state["cfg"]["model"], Namespace):
        state["cfg"]["model"] = vars(state["cfg"]["model"])
    return state


def _copy_whole(original: Callable[..., Any], source: str, destination: str, overwrite: bool = False) -> Any:
    """Copy under another name, then rename. checkpoint_last.pt is a copy, and a kill would leave half of it."""
    if not PathManager.supports_rename(destination):
        return original(source, destination, overwrite)
    copied = original(source, destination + ".tmp", True)
    os.replace(destination + ".tmp", destination)
    return copied


def patience() -> dict[str, Any]:
    """The state of --patience, which fairseq keeps in a function's attributes and loses on a resume."""
    train = command("train")
    return vars(train.should_stop_early) if train else {}


def install() -> None:
    torch.serialization.add_safe_globals(STOCK_TYPES)  # for fairseq's other calls of torch.load
    for name, module in list(sys.modules.items()):
        if name.startswith("fairseq."):
            vars(module).setdefault("eval", _eval_setting)
    wrap(checkpoint_utils, "load_checkpoint_to_cpu", _load)
    wrap(Trainer, "state_dict", _plain_state)
    wrap(PathManager, "copy", _copy_whole)
