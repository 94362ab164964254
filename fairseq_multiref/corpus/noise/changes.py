"""An error as a change to a clean sentence's units, and finding the errors of a real pair."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import Levenshtein

Units = tuple[str, ...]

MISSING, EXTRA, SWAPPED, CONFUSED = KINDS = ("missing", "extra", "swapped", "confused")
MAX_SWAP_UNITS = 12


class Change(NamedTuple):
    """The clean sentence's units from `start` up to `end` become `wrong`."""

    start: int
    end: int
    wrong: Units

    def kind(self, clean: Units) -> str:
        if not self.wrong:
            return MISSING
        if self.start == self.end:
            return EXTRA
        if sorted(self.wrong) == sorted(clean[self.start : self.end]):
            return SWAPPED
        return CONFUSED

    def size(self, clean: Units) -> int:
        """What it adds to the Levenshtein distance."""
        return Levenshtein.distance(clean[self.start : self.end], self.wrong)

    def shifted(self, offset: int) -> "Change":
        return Change(self.start + offset, self.end + offset, self.wrong)


# Makes an error at or just after a position in a sentence, or gives None if none suits that place.
Rule = Callable[[Units, int, Random], Change | None]


def find_changes(clean: Units, wrong: Units) -> list[Change]:
    """The changes that turn `clean` into `wrong`, in order. Units that moved a short way are one change."""
    spans: list[tuple[int, int, int, int]] = []
    for operation, start, end, wrong_start, wrong_end in Levenshtein.opcodes(clean, wrong):
        if operation == "equal":
            continue
        if spans and spans[-1][1] == start:
            start, _, wrong_start, _ = spans.pop()
        spans.append((start, end, wrong_start, wrong_end))

    changes: list[Change] = []
    for index, (start, end, wrong_start, wrong_end) in enumerate(spans):
        if changes and changes[-1].start == spans[index - 1][0]:  # the span before is not already part of a move
            earlier, _, wrong_earlier, _ = spans[index - 1]
            both = Change(earlier, end, wrong[wrong_earlier:wrong_end])
            is_move = end - earlier <= MAX_SWAP_UNITS and both.kind(clean) == SWAPPED
            if is_move and changes[-1].kind(clean) != SWAPPED:
                changes[-1] = both
                continue
        changes.append(Change(start, end, wrong[wrong_start:wrong_end]))
    return changes
