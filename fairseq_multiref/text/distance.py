"""How far apart two texts are."""

from collections.abc import Hashable, Sequence

import Levenshtein

_COMPARED = 1000  # characters; the start of a long text is enough to know it by


def alike(first: str, second: str) -> bool:
    """Whether one text could be a correction of the other: they share over half of their characters, in order."""
    return Levenshtein.ratio(first[:_COMPARED], second[:_COMPARED]) > 0.5


def closest(source: Sequence[Hashable], references: Sequence[Sequence[Hashable]]) -> int:
    """The index of the reference that is closest to the source. The first wins a tie.

    Closeness is the Levenshtein distance between the two sequences, over the sum of their lengths.
    """
    ratios = [Levenshtein.distance(source, other) / max(1, len(source) + len(other)) for other in references]
    return ratios.index(min(ratios))


def units(text: str, chinese: bool) -> Sequence[str]:
    """The units that lengths and edit rates count: the text's words, or if it is `chinese`, its characters."""
    return "".join(text.split()) if chinese else text.split()


def edit_rate(source: str, corrected: str, chinese: bool) -> float:
    """The Levenshtein distance from `source` to `corrected`, over the source's length, both in `units`."""
    old, new = units(source, chinese), units(corrected, chinese)
    return Levenshtein.distance(old, new) / max(1, len(old))
