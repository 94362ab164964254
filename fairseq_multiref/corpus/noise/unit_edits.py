"""Errors as edits to a clean sentence's units: Chinese characters, other languages' words, and punctuation marks.

As in M2, such an edit's offsets count units, and its replacement is units with spaces between them. It runs the other
way from a correction: applying it puts the error in.
"""

from collections.abc import Callable
from random import Random

import Levenshtein

from ...text.edits import Difference, Edit, diff

Units = tuple[str, ...]

KINDS = ("missing", "extra", "swapped", "confused")
MISSING, EXTRA, SWAPPED, CONFUSED = KINDS
MAX_SWAP_UNITS = 12

# Makes an error at or just after a position in a clean sentence, or gives None if none suits that place.
ErrorRule = Callable[[Units, int, Random], Edit | None]


def wrong_units(edit: Edit) -> Units:
    """The units that the edit writes."""
    return tuple(edit.replacement.split(" ")) if edit.replacement else ()


def error_kind(edit: Edit, clean: Units) -> str:
    """Which of KINDS the edit makes in the sentence `clean`."""
    if not edit.replacement:
        return MISSING
    if edit.start == edit.end:
        return EXTRA
    if sorted(wrong_units(edit)) == sorted(clean[edit.start : edit.end]):
        return SWAPPED
    return CONFUSED


def error_size(edit: Edit, clean: Units) -> int:
    """What the edit adds to the Levenshtein distance from the sentence `clean`."""
    return Levenshtein.distance(clean[edit.start : edit.end], wrong_units(edit))


def find_errors(clean: Units, wrong: Units) -> list[Edit]:
    """The edits that turn `clean` into `wrong`, in order. Units that moved a short way are one edit, not two."""
    edits: list[Edit] = []
    previous: Difference | None = None  # unless it is already part of a move
    for difference in diff(clean, wrong):
        if previous and difference.end - previous.start <= MAX_SWAP_UNITS:
            both = Edit(previous.start, difference.end, " ".join(wrong[previous.new_start : difference.new_end]))
            if error_kind(both, clean) == SWAPPED and error_kind(edits[-1], clean) != SWAPPED:
                edits[-1] = both
                previous = None
                continue
        edits.append(Edit(difference.start, difference.end, " ".join(wrong[difference.new_start : difference.new_end])))
        previous = difference
    return edits
