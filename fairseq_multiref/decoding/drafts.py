"""Guessing a correction's next tokens from its source."""

from collections import defaultdict


class Drafter:
    """`guide` is the source as the decoder would be fed it: the start token, then all but the end token."""

    def __init__(self, guide: list[int]) -> None:
        self.guide = guide
        self._places = defaultdict(list)
        for place, token in enumerate(guide):
            self._places[token].append(place)
        self._taken, self._refused = 12.0, 1.0

    def locate(self, tokens: list[int], expected: int) -> int | None:
        """Where in the guide `tokens` end: the longest match of their last three, and of those the nearest."""

        def fit(place: int) -> tuple[int, int]:
            size = max(n for n in (1, 2, 3) if n <= place + 1 and self.guide[place + 1 - n : place + 1] == tokens[-n:])
            return size, -abs(place - expected)

        return max(self._places.get(tokens[-1], ()), key=fit, default=None)

    def draft(self, place: int | None, longest: int) -> list[int]:
        """The source's tokens after `place`: about as many as the model has been taking in a row, if it copies."""
        if place is None:
            return []
        return self.guide[place + 1 : place + 1 + min(longest, int(2 * self._taken / self._refused))]

    def note(self, taken: int, refused: bool) -> None:
        self._taken, self._refused = self._taken + taken, self._refused + refused
