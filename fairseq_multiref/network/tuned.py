"""Decoding settings that were picked on a dev set, and that a checkpoint carries as its defaults."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ..errors import InputError
from ..files import staged

STATE_KEY = "tuned"  # in a checkpoint's `task_state`


@dataclass(frozen=True)
class TunedSettings:
    """Each field is the default of the option with its name. None means that it was not tuned."""

    min_confidence: float | None = None
    edit_level: int | None = None
    rerank: str | None = None
    consensus_threshold: float | None = None
    edit_bias: float | None = None

    def to_state(self) -> dict[str, Any]:
        """The tuned values as plain Python ones, which any program can load."""
        return {name: _TYPES[name](value) for name, value in asdict(self).items() if value is not None}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The inverse of `to_state`."""
        try:
            return cls(**{name: _TYPES[name](value) for name, value in state.items()})
        except AttributeError, KeyError, TypeError, ValueError:
            raise InputError("the checkpoint's tuned settings are damaged, or from a later version") from None


_TYPES = {"min_confidence": float, "edit_level": int, "rerank": str, "consensus_threshold": float, "edit_bias": float}


def read_tuned(state: dict[str, Any]) -> TunedSettings:
    """The tuned settings of a checkpoint that `read_checkpoint` has loaded."""
    return TunedSettings.from_state((state.get("task_state") or {}).get(STATE_KEY, {}))


def write_tuned(checkpoint: str | Path, settings: TunedSettings, out: str | Path) -> None:
    """Copy `checkpoint` to `out` without its optimizer's state, and with `settings` in place of any tuned before."""
    import torch

    from .checkpoints import read_checkpoint, task_state, without_optimizer

    state = without_optimizer(read_checkpoint(checkpoint))
    state["task_state"] = task_state(state) | {STATE_KEY: settings.to_state()}
    with staged(out) as place:
        torch.save(state, place)
