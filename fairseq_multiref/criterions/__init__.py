"""Losses over several references. Importing this registers them with fairseq."""

from .multiref import MultirefCriterion
from .soft import SoftLoss

__all__ = ["MultirefCriterion", "SoftLoss"]
