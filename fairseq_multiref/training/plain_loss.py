"""Superseded by losses.py."""

from typing import Any

from .batch import Batch
from .losses import ReferenceLosses, reference_losses


def PlainLosses(model: Any, sample: dict[str, Any], smoothing: float) -> ReferenceLosses:
    return reference_losses(model, Batch.from_sample(sample), smoothing)
