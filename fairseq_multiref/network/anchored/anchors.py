"""Following an output through its source. The anchor depends on nothing but the source and the output so far."""

from collections import defaultdict
from collections.abc import Container
from enum import IntEnum
from typing import NamedTuple

LONGEST_MATCH = 5  # output tokens that are looked for in the source
# By the length of a match, how far ahead of the anchor it may end. A short match far away is mostly chance, and
# following it would lose or repeat the text in between. The longest may be anywhere.
_JUMPS = {1: range(1, 4), 2: range(-8, 9), 3: range(-12, 13), 4: range(-12, 13)}


class Move(IntEnum):
    """What the output's last token did to the anchor."""

    COPIED = 0
    JUMPED = 1
    STAYED = 2


class Anchor(NamedTuple):
    """`position` is in the source. `recent` holds the output's last tokens.

    `used` has a bit for each source position that the output has copied.
    """

    position: int
    move: Move
    recent: tuple[int, ...]
    used: int


START = Anchor(0, Move.COPIED, (), 0)


class Follower:
    """Moves anchors along one source. They pass over the tokens in `skipped`, which no output holds."""

    def __init__(self, source: list[int], skipped: Container[int] = ()) -> None:
        self.source, self._skipped = source, skipped
        self._positions = defaultdict(list)
        for position, token in enumerate(source):
            self._positions[token].append(position)

    def advance(self, anchor: Anchor, token: int) -> Anchor:
        """The anchor once the output has gained `token`."""
        recent = (*anchor.recent, token)[-LONGEST_MATCH:]
        if token == self.source[anchor.position]:
            copied, move = anchor.position, Move.COPIED
        elif (match := self._best_match(recent, anchor)) is not None:
            copied, move = match, Move.JUMPED
        else:
            return Anchor(anchor.position, Move.STAYED, recent, anchor.used)
        return Anchor(self._after(copied), move, recent, anchor.used | 1 << copied)

    def _after(self, position: int) -> int:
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
            if anchor.used >> position & 1:
                continue
            length, distance = 1, position - anchor.position
            while length < min(len(recent), position + 1) and self.source[position - length] == recent[-1 - length]:
                length += 1
            if length == LONGEST_MATCH or distance in _JUMPS[length]:
                matches.append((length, -abs(distance), position))
        return max(matches)[2] if matches else None
