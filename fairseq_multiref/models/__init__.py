"""Architectures. Importing this registers them with fairseq."""

from .anchored_bert import AnchoredBert

__all__ = ["AnchoredBert"]
