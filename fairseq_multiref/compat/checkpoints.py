"""Patches to how fairseq saves, loads and resumes."""

import ast
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.models import ARCH_CONFIG_REGISTRY
from fairseq.trainer import Trainer

from ..errors import InputError
from ..network.checkpoints import STOCK_TYPES, model_settings, read_checkpoint
from .patching import command, wrap

_LITERAL = (ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.BinOp, ast.UnaryOp, ast.Load)
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub)


def _eval_setting(text: str) -> Any:
    """fairseq passes settings to eval(), a checkpoint's too: fconv's layers are '[(512, 3)] * 20'."""
    tree = ast.parse(str.strip(text), mode="eval")  # a TypeError for other types, which fairseq relies on
    if not all(isinstance(node, _LITERAL + _ARITHMETIC) for node in ast.walk(tree)):
        raise InputError(f"the setting {text[:60]!r} is code, not a value, and won't be run")
    return eval(compile(tree, "<setting>", "eval"))


def _load(original: Callable[..., Any], path: str, *rest: Any, **named: Any) -> Any:
    """fairseq reads the optimizer's state even to decode, and passes on torch's advice to turn weights_only off."""
    state = read_checkpoint(PathManager.get_local_path(path))
    if not state.get("args") and (settings := model_settings(state)).get("_name") in ARCH_CONFIG_REGISTRY:
        state["cfg"]["model"] = Namespace(**settings)  # the inverse of _plain_state
    with mock.patch("torch.load", return_value=state):
        return original(path, *rest, **named)


def _plain_state(original: Callable[..., Any], trainer: Trainer) -> dict[str, Any]:
    """Without Namespace objects, a checkpoint loads under weights_only in any program."""
    state = original(trainer)
    if isinstance(state["cfg"]["model"], Namespace):
        state["cfg"]["model"] = vars(state["cfg"]["model"])
    return state


def _copy_whole(original: Callable[..., Any], source: str, destination: str, overwrite: bool = False) -> Any:
    """checkpoint_last.pt is a copy, and a kill during the copy would leave half of it."""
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
