"""Drafts: guesses at an output's next tokens, which the model can check in one pass."""

import numpy as np

from ...network.tree.growing import NO_TOKEN, token_rows
from .paths import Paths

LONGEST_DRAFT = 11  # with the token before it, a draft fills a whole number of attention's columns
_LONGEST_MATCH = 3  # of an output's last tokens, to find their position in the source
_LONGEST_LOOP = 16  # in tokens
_LOOP_TURNS = 3  # an output is in a loop once it has written the same tokens this many times in a row
RECENT_TOKENS = _LONGEST_LOOP * _LOOP_TURNS  # how many of an output's last tokens this module looks at


def loop_periods(recent: np.ndarray) -> np.ndarray:
    """For each output [P], the length of the shortest phrase that it ends by repeating again and again, or else 0.

    `recent` [P, RECENT_TOKENS] has the outputs' tokens backwards, from the last.
    """
    periods = np.zeros(len(recent), int)
    # Only where the last token ends each turn is it worth looking at the others.
    turn_ends = np.arange(1, _LONGEST_LOOP + 1)[:, None] * np.arange(_LOOP_TURNS)
    is_possible = (recent[:, turn_ends] == recent[:, :1, None]).all(2).any(0)
    for period in np.flatnonzero(is_possible)[::-1] + 1:
        turns = recent[:, : period * _LOOP_TURNS]
        periods[(turns[:, period:] == turns[:, :-period]).all(1)] = period
    return periods


class Drafter:
    """Drafts for the outputs of a batch.

    Each of the `guides` is a source as the decoder would be fed it: the start token, and then all but the end token.
    """

    def __init__(self, guides: list[list[int]]) -> None:
        self.lengths = np.array([len(guide) for guide in guides])
        # The padding is read by an index that is past a guide's end, and by a negative one.
        self._guides = np.pad(token_rows(guides), [(0, 0), (0, RECENT_TOKENS)], constant_values=NO_TOKEN)
        # How each source's drafts have fared so far. These first values assume a model that copies.
        self._accepted_tokens = np.full(len(guides), 12)
        self._refused_drafts = np.full(len(guides), 1)

    def locate(self, paths: Paths, recent: np.ndarray) -> np.ndarray:
        """The position in its guide at which each path ends. If the guide lacks the last token, it stays as expected.

        That is where the longest match of the `recent` tokens ends. Of several, it is the nearest to the expected one.
        """
        columns = np.arange(self.lengths.max())
        guides = self._guides[paths.owner]
        matches = [guides[:, columns - back] == recent[:, back, None] for back in range(_LONGEST_MATCH)]
        match_lengths = np.logical_and.accumulate(matches).sum(0)  # [P, L]
        distances = abs(columns - paths.position[:, None])
        fits = match_lengths * (distances.max() + 1) - distances
        return np.where(matches[0].any(1), fits.argmax(1), paths.position)

    def _read(self, paths: Paths, offsets: np.ndarray) -> np.ndarray:
        """[P, offsets]: the guides' tokens at these offsets from the paths' positions."""
        owners, positions = paths.owner[:, None], paths.position[:, None]
        columns = (positions + offsets).clip(max=self._guides.shape[1] - 1)
        return self._guides[owners, columns]

    def copied_lengths(self, paths: Paths, recent: np.ndarray) -> np.ndarray:
        """How many of each located path's `recent` tokens [P] are, without a break, those of its guide."""
        is_as_in_guide = self._read(paths, -np.arange(RECENT_TOKENS)) == recent
        return np.logical_and.accumulate(is_as_in_guide, axis=1).sum(1)

    def draft(self, paths: Paths, recent: np.ndarray, periods: np.ndarray, copied: np.ndarray) -> np.ndarray:
        """[P, LONGEST_DRAFT]: the tokens to follow each located path, padded with NO_TOKEN.

        They are the source's next tokens, and none if the path has just `copied` [P] none. A path that is in a loop of
        its own, with one of these `periods` [P], is expected to stay in it.
        """
        steps = np.arange(LONGEST_DRAFT)
        # Twice as many tokens as the model accepts in a row. For a model that doesn't copy, it falls to 0.
        trusted = 2 * self._accepted_tokens // self._refused_drafts
        lengths = np.where(copied > 0, trusted[paths.owner], 0)
        drafts = np.where(steps < lengths[:, None], self._read(paths, 1 + steps), NO_TOKEN)

        is_copying_loop = (copied >= _LOOP_TURNS * periods) & (paths.length < self.lengths[paths.owner])
        for row in np.flatnonzero((periods > 0) & ~is_copying_loop):
            last_turn = recent[row, : periods[row]][::-1]
            drafts[row] = np.resize(last_turn, LONGEST_DRAFT)
        return drafts

    def record(self, accepted: np.ndarray, refused: np.ndarray) -> None:
        """Note for each source how many drafted tokens the model `accepted`, and how many drafts it `refused`."""
        self._accepted_tokens += accepted
        self._refused_drafts += refused
