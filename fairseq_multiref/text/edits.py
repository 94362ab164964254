"""Edits to a string: the one type for them, the one diff that finds them, and the one way to apply them.

The scorers have alignments of their own, because they must equal the official ones.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, Self

import Levenshtein


class Edit(NamedTuple):
    """`source[start:end]` becomes `replacement`. Offsets count code points, as Python's do.

    Where a module edits a list of words or characters, and says so, they count its items.
    """

    start: int
    end: int
    replacement: str
    confidence: float = 1.0

    def moved(self, by: int) -> Self:
        """The same edit, in a text that has `by` more characters before it."""
        return self._replace(start=self.start + by, end=self.end + by)


class Difference(NamedTuple):
    """`old[start:end]` differs from `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def diff(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Difference]:
    """Where two sequences differ, in order, by a Levenshtein alignment. Neighbouring changes are joined."""
    differences = []
    for equal, group in groupby(Levenshtein.opcodes(old, new), lambda step: step[0] == "equal"):
        if not equal:
            steps = list(group)
            _, start, _, new_start, _ = steps[0]
            _, _, end, _, new_end = steps[-1]
            differences.append(Difference(start, end, new_start, new_end))
    return differences


def diff_text(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    """`diff` of two texts that are cut into units, such as words and spaces, with offsets in characters."""
    old_offsets = [0, *accumulate(map(len, old))]
    new_offsets = [0, *accumulate(map(len, new))]
    return [
        Difference(old_offsets[start], old_offsets[end], new_offsets[new_start], new_offsets[new_end])
        for start, end, new_start, new_end in diff(old, new)
    ]


def edits_between(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    """The edits that turn `"".join(old)` into `"".join(new)`, each of whole units."""
    text = "".join(new)
    return [Edit(start, end, text[new_start:new_end]) for start, end, new_start, new_end in diff_text(old, new)]


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    """The source with the edits made. They must be in order, and must not overlap."""
    parts, done = [], 0
    for edit in edits:
        parts += [source[done : edit.start], edit.replacement]
        done = edit.end
    return "".join(parts) + source[done:]
