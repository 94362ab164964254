"""Outputs, finished or not, as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...network.tree.growing import NO_NODE, TokenTree


@dataclass
class Paths:
    """P paths. Each is a node of the search's tree, and one more token. Each attribute has the shape [P].

    Attributes:
        owner: the number of the path's source in the batch.
        parent: the node of its last token but one.
        token: its last token.
        length: how many tokens it has after the decoder's start token.
        total: their log-probability.
        regret: the sum of their shortfalls from the model's best tokens.
        position: where in the source the last token is expected to be.
        has_run_away: whether it is caught in a loop, and so is to be ended.
    """

    owner: np.ndarray
    parent: np.ndarray
    token: np.ndarray
    length: np.ndarray
    total: np.ndarray
    regret: np.ndarray
    position: np.ndarray
    has_run_away: np.ndarray

    @classmethod
    def roots(cls, count: int, start_token: int) -> Self:
        """For each of `count` sources, the path that has only the start token."""
        return cls(
            owner=np.arange(count),
            parent=np.full(count, NO_NODE),
            token=np.full(count, start_token),
            length=np.zeros(count, int),
            total=np.zeros(count),
            regret=np.zeros(count),
            position=np.zeros(count, int),
            has_run_away=np.zeros(count, bool),
        )

    def __len__(self) -> int:
        return len(self.owner)

    def __getitem__(self, which: np.ndarray) -> Self:
        """The paths that a mask, or an array of indices, selects."""
        return type(self)(*(values[which] for values in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def count_by_owner(self, which: np.ndarray, sources: int) -> np.ndarray:
        """For each source, how many of its paths the mask `which` selects."""
        return np.bincount(self.owner[which], minlength=sources)

    def ranks(self, among: np.ndarray) -> np.ndarray:
        """Each path's rank by regret, from 0, `among` those of its source that the mask selects. Others get `inf`."""
        selected = np.flatnonzero(among)
        order = selected[np.lexsort((self.regret[selected], self.owner[selected]))]
        owners = self.owner[order]
        ranks = np.full(len(self), np.inf)
        ranks[order] = np.arange(len(order)) - np.searchsorted(owners, owners)
        return ranks

    def last_tokens(self, tree: TokenTree, count: int) -> np.ndarray:
        """[P, count]: each path's tokens backwards, from its last. Before the start token comes NO_TOKEN."""
        return np.column_stack([self.token, tree.tokens[tree.ancestors(self.parent, count - 1)]])
