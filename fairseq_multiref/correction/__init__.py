"""Correcting documents. Only `model` imports torch."""

from ..text.edits import Edit
from .corrector import Corrector
from .results import Correction

__all__ = ["Correction", "Corrector", "Edit"]
