"""Architectures. Importing this registers them with fairseq."""

from . import anchored_bert

__all__ = ["anchored_bert"]
