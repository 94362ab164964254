"""Paths that have rejoined the source behind a better one. From there on, they would only copy the same tokens."""

import numpy as np

from ...network.tree.growing import TokenTree
from ..results import ScoredTokens
from .paths import Paths

REJOINED_TOKENS = 4  # two paths have rejoined if this many last tokens are equal, at the same position in the source
BEATEN_MARGIN = 0.5  # in nats: how far behind a rejoined path must be to be dropped


class Places:
    """Remembers which paths have been at each *place*: a position in a source, with the same last tokens."""

    def __init__(self, tree: TokenTree) -> None:
        self._tree = tree
        self._numbers: dict[tuple[int, ...], int] = {}  # of the places
        self._visits = np.empty((4, 0))  # for each path so far: its place, owner, total and length

    def visit(self, paths: Paths, means: np.ndarray) -> np.ndarray:
        """Note the `paths`, and say which are *beaten*: a clearly better one has been at the same place.

        Outputs are ranked by their mean score, so each token may cost as much as its source's `means` [S].
        """
        keys = np.column_stack([paths.owner, paths.position, paths.last_tokens(self._tree, REJOINED_TOKENS)])
        numbers = self._numbers
        places = np.array([numbers.setdefault(key, len(numbers)) for key in zip(*keys.T.tolist(), strict=True)], int)
        self._visits = np.hstack([self._visits, [places, paths.owner, paths.total, paths.length]])

        all_places, owners, totals, lengths = self._visits
        merits = totals - means[owners.astype(int)] * lengths
        best_merits = np.full(len(numbers), -np.inf)
        np.maximum.at(best_merits, all_places.astype(int), merits)
        return (merits[len(merits) - len(paths) :] < best_merits[places] - BEATEN_MARGIN) & (paths.regret > 0)


def with_ending(beaten: ScoredTokens, best: ScoredTokens) -> ScoredTokens | None:
    """A `beaten` path, finished with what follows its last tokens in the `best` output. None if that lacks them."""
    last = beaten.tokens[-REJOINED_TOKENS:]
    ends = [end for end in range(len(last), len(best.tokens)) if best.tokens[end - len(last) : end] == last]
    if not ends:
        return None
    end = min(ends, key=lambda end: abs(end - len(beaten.tokens)))
    return ScoredTokens(beaten.tokens + best.tokens[end:], beaten.scores + best.scores[end:])
