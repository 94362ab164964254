"""Corpora as text: reading, writing, cleaning, leakage, edit rates and rule-based errors. Nothing imports torch."""

from .readers import read_corpus
from .records import Record

__all__ = ["Record", "read_corpus"]
