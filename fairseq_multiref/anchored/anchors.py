"""Following an output through its source. The anchor depends on nothing but the source and the output so far."""

from collections import defaultdict
from collections.abc import Container
from enum import IntEnum
from typing import NamedTuple

LONGEST_MATCH = 3  # output tokens that are looked for in the source
LONGEST_SKIP = 3  # source tokens that a match of a single token may pass over


class Move(IntEnum):
    """What the output's last token did to the anchor."""

    COPIED = 0
    JUMPED = 1
    STAYED = 2


class Anchor(NamedTuple):
    """`position` is in the source. `recent` holds the output's last tokens."""

    position: int
    move: Move
    recent: tuple[int, ...]


START = Anchor(0, Move.COPIED, ())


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
            return Anchor(self._after(anchor.position), Move.COPIED, recent)
        match = self._best_match(recent, anchor.position)
        if match is None:
            return Anchor(anchor.position, Move.STAYED, recent)
        return Anchor(self._after(match), Move.JUMPED, recent)

    def _after(self, position: int) -> int:
        last = len(self.source) - 1
        position = min(position + 1, last)
        if self.source[position] in self._skipped:
            position = min(position + 1, last)
        return position

    def _best_match(self, recent: tuple[int, ...], expected: int) -> int | None:
        """Where in the source the longest match of `recent` ends; of several, the one nearest to `expected`.

        One token matches by chance too often, so that counts only just ahead of `expected`.
        """
        matches = []
        for position in self._positions.get(recent[-1], ()):
            length = 1
            while length < min(len(recent), position + 1) and self.source[position - length] == recent[-1 - length]:
                length += 1
            if length > 1 or 0 < position - expected <= LONGEST_SKIP:
                matches.append((length, -abs(position - expected), position))
        return max(matches)[2] if matches else None
