"""How far apart two texts are."""

from collections.abc import Hashable, Sequence

import Levenshtein


def alike(one: str, other: str) -> bool:
    """Whether one text could be a correction of the other: they share over half of their characters, in order."""
    return Levenshtein.ratio(one[:1000], other[:1000]) > 0.5


def closest(source: Sequence[Hashable], references: Sequence[Sequence[Hashable]]) -> int:
    """The index of the smallest Levenshtein(x, y) / (len x + len y). The first wins a tie."""
    ratios = [Levenshtein.distance(source, other) / max(1, len(source) + len(other)) for other in references]
    return ratios.index(min(ratios))


def units(text: str, chinese: bool) -> Sequence[str]:
    """What lengths and edit rates count: words, or characters for Chinese."""
    return "".join(text.split()) if chinese else text.split()


def edit_rate(source: str, corrected: str, chinese: bool) -> float:
    """The Levenshtein distance over the source's length: in words, or in characters for Chinese."""
    old, new = units(source, chinese), units(corrected, chinese)
    return Levenshtein.distance(old, new) / max(1, len(old))
