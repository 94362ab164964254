"""How a checkpoint was trained."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from ..network.checkpoints import model_settings, read_checkpoint


@dataclass(frozen=True)
class CheckpointSummary:
    """A value is None where it doesn't apply, as for the criterion of a pretrained model.

    Attributes:
        arch: The --arch that tunes it further.
        criterion: The --criterion that it was trained with.
        updates: The number of optimizer updates behind it, in its latest run.
        first_stage_updates: For multiref_two_stage, the number of updates before the switch.
    """

    arch: str
    criterion: str | None
    updates: int
    first_stage_updates: int | None


def summarise_checkpoint(path: str | Path) -> CheckpointSummary:
    """Reads the settings of the checkpoint at `path`, without loading its weights."""
    state = read_checkpoint(path)
    model = model_settings(state)
    settings = state.get("args") or state["cfg"].get("criterion") or {}  # old fairseq kept all options in `args`
    if isinstance(settings, Namespace):
        settings = vars(settings)
    criterion = settings.get("criterion") or settings.get("_name")
    history = state.get("optimizer_history")
    return CheckpointSummary(
        arch=model.get("arch") or model["_name"],
        criterion=criterion,
        updates=history[-1].get("num_updates", 0) if history else 0,
        first_stage_updates=settings.get("first_stage_updates") if criterion == "multiref_two_stage" else None,
    )
