"""The field's metrics, equal to their official scorers. Nothing here imports torch."""

from .gold import read_gold
from .hypotheses import read_hypotheses
from .scorer import Scorer
from .scores import Counts, EditScore, GleuScore, Score
from .settings import PRESETS, Settings

__all__ = [
    "PRESETS",
    "Counts",
    "EditScore",
    "GleuScore",
    "Score",
    "Scorer",
    "Settings",
    "read_gold",
    "read_hypotheses",
]
