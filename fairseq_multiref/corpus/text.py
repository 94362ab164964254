"""Facts about a piece of text that several parts need."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

import Levenshtein
import regex

_HAN = regex.compile(r"\p{Han}")
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def is_chinese(sentences: Iterable[str]) -> bool:
    """Whether the first thousand sentences hold more Chinese characters than Latin words."""
    text = " ".join(islice(sentences, 1000))
    return len(_HAN.findall(text)) > len(_LATIN_WORD.findall(text))


def closest(source: Sequence[Hashable], references: Sequence[Sequence[Hashable]]) -> int:
    """The index of the smallest Levenshtein(x, y) / (len x + len y). The first wins a tie."""
    ratios = [Levenshtein.distance(source, other) / max(1, len(source) + len(other)) for other in references]
    return ratios.index(min(ratios))


def edit_rate(source: str, corrected: str, chinese: bool) -> float:
    """The Levenshtein distance over the source's length: in words, or in characters for Chinese."""
    old, new = ("".join(text.split()) if chinese else text.split() for text in (source, corrected))
    return Levenshtein.distance(old, new) / max(1, len(old))
