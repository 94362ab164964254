"""Guards against edits that change what a sentence says. Each judges one edit, or the halves of one move together."""

from .chinese import chinese_meaning_change
from .english import english_meaning_change

__all__ = ["chinese_meaning_change", "english_meaning_change"]
