"""Losses over several references. Importing this registers them with fairseq."""

from .multiref import MultirefCriterion

__all__ = ["MultirefCriterion"]
