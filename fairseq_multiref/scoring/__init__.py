"""The field's metrics, equal to their official scorers. Nothing here imports torch."""

from .gold import read_gold
from .hypotheses import read_hypotheses
from .metric import Score
from .scorer import Scorer
from .settings import PRESETS, Settings

__all__ = ["PRESETS", "Score", "Scorer", "Settings", "read_gold", "read_hypotheses"]
