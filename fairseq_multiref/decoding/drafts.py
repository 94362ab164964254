"""Drafts: guesses at an output's next tokens, which the model can check in one pass."""

from collections import defaultdict

_LONGEST_MATCH = 3  # of an output's last tokens, to find their position in the source
_LONGEST_LOOP = 16  # in tokens
_LOOP_TURNS = 3  # an output is in a loop once it has written the same tokens this many times in a row


def find_loop(tokens: list[int]) -> list[int]:
    """The shortest phrase that `tokens` end by repeating again and again, or an empty list."""
    for period in range(1, min(_LONGEST_LOOP, len(tokens) // _LOOP_TURNS) + 1):
        if tokens[-1] == tokens[-1 - period] and tokens[-period:] * _LOOP_TURNS == tokens[-period * _LOOP_TURNS :]:
            return tokens[-period:]
    return []


class Drafter:
    """Drafts for the outputs of one source.

    `guide` is the source as the decoder would be fed it: the start token, and then all tokens but the end token.
    """

    def __init__(self, guide: list[int]) -> None:
        self.guide = guide
        self._positions = defaultdict(list)
        for position, token in enumerate(guide):
            self._positions[token].append(position)
        # How drafts have fared so far. These first values assume a model that copies.
        self._accepted_tokens = 12
        self._refused_drafts = 1

    def locate(self, tokens: list[int], expected: int) -> int | None:
        """The position in the guide at which the output `tokens` end, or None if the guide lacks the last of them.

        That is where the longest match of the last few tokens ends. Of several, it is the one nearest to `expected`.
        """

        def fit(position: int) -> tuple[int, int]:
            length = min(_LONGEST_MATCH, position + 1)
            while self.guide[position + 1 - length : position + 1] != tokens[-length:]:
                length -= 1
            return length, -abs(position - expected)

        return max(self._positions.get(tokens[-1], ()), key=fit, default=None)

    def draft(self, tokens: list[int], position: int | None, longest: int) -> list[int]:
        """Up to `longest` tokens to follow the output `tokens`, whose `position` is from `locate`.

        They are the source's next tokens. An output that is in a loop of its own is expected to stay in it.
        """
        loop = find_loop(tokens)
        if loop and not self._is_copying(loop, len(tokens), position):
            return (loop * longest)[:longest]
        if position is None:
            return []
        return self.guide[position + 1 : position + 1 + self._length(longest)]

    def _is_copying(self, loop: list[int], output_length: int, position: int | None) -> bool:
        """Whether the source repeats the same phrase at this position, and the output has not outgrown it."""
        if position is None or output_length > len(self.guide):
            return False
        return find_loop(self.guide[: position + 1]) == loop

    def _length(self, longest: int) -> int:
        """Twice as many tokens as the model accepts in a row. For a model that doesn't copy, it falls to 0."""
        return min(longest, 2 * self._accepted_tokens // self._refused_drafts)

    def record(self, accepted: int, refused: bool) -> None:
        """Note that the model accepted this many tokens of a draft, and whether it then refused one."""
        self._accepted_tokens += accepted
        if refused:
            self._refused_drafts += 1
