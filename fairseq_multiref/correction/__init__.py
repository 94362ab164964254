"""Correcting documents. Only `model` imports torch."""

from .corrector import Corrector
from .results import Correction, Edit

__all__ = ["Correction", "Corrector", "Edit"]
