"""The tree of tokens that a search grows, pass by pass, in the host's arrays."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from .nodes import NodePlan

NO_NODE = NO_TOKEN = -1
# Attention's kernels round a row's last few keys, and rows of very few queries, in another way than the rest. In bf16
# and int8 such a difference grows from layer to layer. So that a sentence's scores don't depend on its batch, keys
# start in the first column, and rows are padded to multiples of these.
KEY_COLUMNS, QUERY_COLUMNS = 16, 4


def round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def token_rows(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """The `rows` of tokens as one array, padded on the right with NO_TOKEN."""
    lengths = np.array([len(row) for row in rows])
    array = np.full((len(rows), lengths.max()), NO_TOKEN)
    array[np.arange(array.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return array


class TokenTree:
    """The nodes of a batch, numbered in the order in which they were added.

    Each array has one more entry at its end, which NO_NODE indexes. So a root's parent needs no special case.
    """

    def __init__(self) -> None:
        self.tokens = np.array([NO_TOKEN])
        self._parents = np.array([NO_NODE])
        self._lengths = np.array([0])  # how many nodes lead from the root to each node, with both of these

    def __len__(self) -> int:
        return len(self.tokens) - 1

    def ancestors(self, nodes: np.ndarray, count: int) -> np.ndarray:
        """[R, count]: each of the `nodes` [R], then its parent, and so on. Before the root comes NO_NODE."""
        found = np.full((count, len(nodes)), NO_NODE)
        for step in range(min(count, self._lengths[nodes].max(initial=0))):
            found[step] = nodes
            nodes = self._parents[nodes]
        return found.T

    def paths(self, nodes: np.ndarray) -> np.ndarray:
        """[R, T]: the nodes from the root to each of the `nodes` [R], padded on the right with NO_NODE."""
        lengths = self._lengths[nodes, None]
        columns = np.arange(lengths.max(initial=0))
        # A negative index falls on the NO_NODEs with which a short path's ancestors end.
        return np.take_along_axis(self.ancestors(nodes, len(columns)), lengths - 1 - columns, axis=1)

    def add(self, owners: np.ndarray, parents: np.ndarray, rows: np.ndarray) -> NodePlan:
        """Add a row of tokens after each of the `parents` [R], and lay the new nodes out for the decoder.

        `rows` [R, W] are padded on the right with NO_TOKEN. `owners` [R] are the numbers of their sources.
        """
        old_counts = self._lengths[parents, None]  # [R, 1]
        new_counts = (rows != NO_TOKEN).sum(1, keepdims=True)  # [R, 1]
        first_new = np.cumsum(new_counts, 0) - new_counts  # [R, 1]: where each row's tokens start among the N
        steps = np.arange(round_up(new_counts.max(), QUERY_COLUMNS))  # [W]
        columns = np.arange(round_up((old_counts + new_counts).max(), KEY_COLUMNS))  # [T]

        # A short row is padded by repeating its last token.
        queries = first_new + np.minimum(steps, new_counts - 1)  # [R, W]
        keys = len(self) + first_new + np.minimum(columns - old_counts, new_counts - 1)  # [R, T]
        old_paths = self.paths(parents)
        keys[columns < old_counts] = old_paths[old_paths != NO_NODE]
        is_real = steps < new_counts  # [R, W]
        positions = (old_counts + steps)[is_real]
        plan = NodePlan(rows[rows != NO_TOKEN], positions, owners, queries, keys, cells=np.flatnonzero(is_real))

        self.tokens = np.concatenate([self.tokens[:-1], plan.tokens, [NO_TOKEN]])
        self._parents = np.concatenate([self._parents[:-1], plan.parents, [NO_NODE]])
        self._lengths = np.concatenate([self._lengths[:-1], positions + 1, [0]])
        return plan

    def add_roots(self, rows: np.ndarray) -> NodePlan:
        """`add`, with one row for each source, from its root on."""
        return self.add(np.arange(len(rows)), np.full(len(rows), NO_NODE), rows)
