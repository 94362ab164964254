"""Writing errors into clean text without a model: by built-in rules, or as a real corpus has them."""

from .noiser import SAMPLE_LINES, Noiser

__all__ = ["SAMPLE_LINES", "Noiser"]
