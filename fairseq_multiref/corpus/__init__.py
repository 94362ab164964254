"""Corpora as text. Nothing here imports torch."""

from .readers import read_corpus
from .records import Record

__all__ = ["Record", "read_corpus"]
