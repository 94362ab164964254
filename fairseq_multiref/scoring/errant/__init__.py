"""ERRANT (Bryant et al. 2017). Comparing M2 files needs nothing else; extracting edits needs the `errant` package."""

from .extraction import Errant

__all__ = ["Errant"]
