"""What a user means by MODEL: a checkpoint, a Hugging Face model, or several joined with colons. Needs no torch."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

SLIM_CHECKPOINT = "model.pt"  # in the folder that `multiref export --fairseq` writes
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class Location(NamedTuple):
    """`name` is the path of a fairseq checkpoint or, if `huggingface`, a model's folder or its name on the hub."""

    name: str
    huggingface: bool = False


def _is_hub_name(name: str) -> bool:
    """A mistyped path must be reported as one, and not be looked up on the hub."""
    owner = name.partition("/")[0]
    return bool(_HUB_NAME.fullmatch(name)) and not name.endswith(".pt") and not os.path.isdir(owner)


def _locate_member(name: str) -> Location:
    if not os.path.isdir(name):
        return Location(name, huggingface=_is_hub_name(name))
    if Path(name, "config.json").is_file():
        return Location(name, huggingface=True)
    if Path(name, SLIM_CHECKPOINT).is_file():
        return Location(str(Path(name, SLIM_CHECKPOINT)))
    raise InputError(f"{name}: a directory with no config.json or {SLIM_CHECKPOINT}; name a checkpoint file")


def locate(model: str | Path) -> list[Location]:
    """Where each member of `model` is. One model is an ensemble with one member."""
    names = [str(model)] if os.path.exists(model) else str(model).split(":")
    if not all(names):
        raise InputError(f"{str(model)!r} names no model, or has a colon too many")
    return [_locate_member(name) for name in names]
