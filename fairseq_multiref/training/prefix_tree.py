"""The prefixes that a source's references share, as a tree. The collater builds it, so the device never waits."""

from dataclasses import dataclass

import numpy as np

from ..network.tree.nodes import NodePlan


@dataclass(frozen=True)
class PrefixTree:
    """S sources, and their R references of up to T tokens, E in all. fairseq leaves these arrays on the host.

    Attributes:
        sources: [S, L], padded.
        nodes: a node for each distinct prefix of the decoder's inputs.
        targets: [E], the references' tokens, one reference after the other.
        target_nodes: [E], the node that predicts each.
        target_cells: [E], where each stands among the padded references [R, T], flattened.
    """

    sources: np.ndarray
    nodes: NodePlan
    targets: np.ndarray
    target_nodes: np.ndarray
    target_cells: np.ndarray


def number_prefixes(rows: np.ndarray, owners: np.ndarray, pad: int) -> tuple[NodePlan, np.ndarray]:
    """Numbers the distinct prefixes of `rows` [R, T]. Only rows with the same one of `owners` [R] share a prefix.

    Returns them as nodes, and the node [R, T] that ends at each token. Padding gets some valid node.
    """
    distinct, path_of_row = np.unique(np.column_stack([owners, rows]), axis=0, return_inverse=True)
    path_owners, paths = distinct[:, 0], distinct[:, 1:]

    # In sorted order, a path shares its longest prefix with the one before. It is new from their first difference on.
    differs = distinct != np.roll(distinct, 1, axis=0)
    is_new = differs.cumsum(1)[:, 1:] > 0
    is_new[0] = True
    is_new &= paths != pad

    # New nodes are counted from 1. Any other token takes the latest number above it in its column.
    numbers = np.where(is_new, is_new.cumsum().reshape(is_new.shape), 0)
    nodes = (np.maximum.accumulate(numbers, axis=0) - 1).clip(min=0)
    plan = NodePlan(
        tokens=paths[is_new],
        positions=is_new.nonzero()[1],
        owners=path_owners,
        queries=nodes,
        keys=nodes,
        cells=np.flatnonzero(is_new),
    )
    return plan, nodes[path_of_row.ravel()]


def prefix_tree(sources: np.ndarray, references: np.ndarray, owners: np.ndarray, pad: int, eos: int) -> PrefixTree:
    """The tree of a batch. `references` [R, T] are padded on the right, and `owners` [R] are their sources' numbers."""
    is_token = references != pad
    shifted = np.insert(references[:, :-1], 0, eos, axis=1)
    nodes, node_of_cell = number_prefixes(np.where(is_token, shifted, pad), owners, pad)
    # The tree keeps no view of a tensor: torch frees a tensor's memory when a loader's worker hands it over.
    return PrefixTree(sources.copy(), nodes, references[is_token], node_of_cell[is_token], np.flatnonzero(is_token))
