"""Following an output through its source. The anchor depends on nothing but the source and the output so far."""

from collections import defaultdict
from collections.abc import Container
from enum import IntEnum
from typing import NamedTuple

LONGEST_MATCH = 5  # output tokens that are looked for in the source
# For each length of a match, the distances from the anchor at which it may end. A short match far away is mostly
# chance, and following it would lose or repeat the text in between. A match of LONGEST_MATCH tokens may be anywhere.
_JUMP_DISTANCES = {1: range(1, 4), 2: range(-8, 9), 3: range(-12, 13), 4: range(-12, 13)}


class AnchorMove(IntEnum):
    """What the output's last token did to the anchor."""

    COPIED = 0  # it was the token at the anchor, which moved on by one
    JUMPED = 1  # it matched the source elsewhere, and the anchor went there
    STAYED = 2  # it was a new token


class Anchor(NamedTuple):
    """Where an output stands in its source."""

    position: int  # of the source token that it is expected to copy next
    move: AnchorMove
    recent: tuple[int, ...]  # the output's last tokens
    copied_bits: int  # bit i is set if the output has copied source position i


START = Anchor(0, AnchorMove.COPIED, (), 0)


class Follower:
    """Moves anchors along one source. They pass over the tokens in `skipped`, which no output holds."""

    def __init__(self, source: list[int], skipped: Container[int] = ()) -> None:
        self.source = source
        self._skipped = skipped
        self._positions = defaultdict(list)
        for position, token in enumerate(source):
            self._positions[token].append(position)

    def advance(self, anchor: Anchor, token: int) -> Anchor:
        """The anchor once the output has gained `token`."""
        recent = (*anchor.recent, token)[-LONGEST_MATCH:]
        if token == self.source[anchor.position]:
            copied, move = anchor.position, AnchorMove.COPIED
        else:
            match = self._best_match(recent, anchor)
            if match is None:
                return Anchor(anchor.position, AnchorMove.STAYED, recent, anchor.copied_bits)
            copied, move = match, AnchorMove.JUMPED
        return Anchor(self._after(copied), move, recent, anchor.copied_bits | (1 << copied))

    def _after(self, position: int) -> int:
        """The next position that can be copied. The anchor never leaves the source's end token."""
        last = len(self.source) - 1
        position = min(position + 1, last)
        if self.source[position] in self._skipped:
            position = min(position + 1, last)
        return position

    def _best_match(self, recent: tuple[int, ...], anchor: Anchor) -> int | None:
        """Where in the source the longest match of `recent` ends; of several, the one nearest to the anchor.

        It never ends on a position that has been copied, so that the anchor can't go round in a loop.
        """
        matches = []
        for position in self._positions.get(recent[-1], ()):
            if anchor.copied_bits & (1 << position):
                continue
            length, distance = 1, position - anchor.position
            while length < min(len(recent), position + 1) and self.source[position - length] == recent[-1 - length]:
                length += 1
            if length == LONGEST_MATCH or distance in _JUMP_DISTANCES[length]:
                matches.append((length, -abs(distance), position))
        return max(matches)[2] if matches else None
