"""Correcting documents. Nothing here imports torch until a model is loaded."""

from ..text.edits import Edit
from .corrector import Corrector
from .options import CorrectionOptions
from .results import Correction, Draft, Reason

__all__ = ["Correction", "CorrectionOptions", "Corrector", "Draft", "Edit", "Reason"]
