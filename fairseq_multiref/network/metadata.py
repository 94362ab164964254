"""What a checkpoint says about its model, apart from the weights and the vocabulary. Needs no torch."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from . import direction, tuned
from .tuned import TunedSettings

_LENGTHS_KEY = "source_lengths"


class SourceLengths(NamedTuple):
    """How long a model's training sources were, in pieces. 99% of them had at most `usual`."""

    usual: int
    longest: int

    @classmethod
    def of(cls, lengths: np.ndarray, earlier: SourceLengths | None = None) -> Self:
        """Summarise the `lengths` of all training sources. `earlier` is from the model's training up to now."""
        ordered = np.sort(lengths)
        longest = max(int(ordered[-1]), earlier.longest if earlier else 0)
        return cls(usual=int(ordered[int(0.99 * len(ordered))]), longest=longest)


# For a model that doesn't record its own: it was trained by an earlier release, or by another program.
ASSUMED_LENGTHS = SourceLengths(usual=64, longest=200)


@dataclass(frozen=True)
class Metadata:
    """`reverse` is True for a model that writes errors into clean text, and None if that is not known."""

    reverse: bool | None = None
    lengths: SourceLengths | None = None
    tuned: TunedSettings = TunedSettings()

    @classmethod
    def from_task_state(cls, task_state: dict[str, Any]) -> Self:
        """The inverse of `task_state`."""
        lengths = task_state.get(_LENGTHS_KEY)
        return cls(
            reverse=task_state.get(direction.STATE_KEY),
            lengths=SourceLengths(*map(int, lengths)) if lengths else None,
            tuned=TunedSettings.from_state(task_state.get(tuned.STATE_KEY, {})),
        )

    @classmethod
    def of_checkpoint(cls, state: dict[str, Any]) -> Self:
        """The metadata of a checkpoint that `read_checkpoint` has loaded."""
        return replace(cls.from_task_state(state.get("task_state") or {}), reverse=direction.is_reverse(state))

    @property
    def task_state(self) -> dict[str, Any]:
        """The entries for a checkpoint's `task_state`."""
        return {
            direction.STATE_KEY: self.reverse,
            _LENGTHS_KEY: list(self.lengths) if self.lengths else None,
            tuned.STATE_KEY: self.tuned.to_state(),
        }
