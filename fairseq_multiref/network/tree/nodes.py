"""The nodes that one pass adds to a tree: as the host plans them, and as the device takes them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from .attention import Layout
from .transfer import upload


@dataclass
class NodePlan:
    """N new nodes on R paths, in the host's arrays. Nodes are numbered as they are added, each after its parent.

    Attributes:
        tokens: [N], the decoder's input at each node.
        positions: [N], each node's depth in the tree, which is its position in the output.
        owners: [R], the number of each path's source in the batch.
        queries: [R, W], each path's new nodes, counted from 0 among the N.
        keys: [R, T], the numbers of all of each path's nodes, from the root on.
        cells: [N], where each node first stands in the flattened `queries`.
    """

    tokens: np.ndarray
    positions: np.ndarray
    owners: np.ndarray
    queries: np.ndarray
    keys: np.ndarray
    cells: np.ndarray

    @property
    def paths(self) -> np.ndarray:
        """For each node [N], a path that it is on."""
        return self.cells // self.queries.shape[1]

    @property
    def parents(self) -> np.ndarray:
        """The number of each node's parent [N], or -1 for a root."""
        return np.where(self.positions > 0, self.keys[self.paths, self.positions - 1], -1)

    def in_rows_of(self, width: int) -> Self:
        """The same nodes, with each row cut into parts of `width` queries. Parts that are all padding are left out."""
        parts, part_of_node = np.unique(self.cells // width, return_inverse=True)
        rows = parts * width // self.queries.shape[1]
        return replace(
            self,
            owners=self.owners[rows],
            queries=self.queries.reshape(-1, width)[parts],
            keys=self.keys[rows],
            cells=part_of_node * width + self.cells % width,
        )


@dataclass
class Nodes:
    """The arrays of a `plan` on the device. `layout` is the nodes' self-attention."""

    plan: NodePlan
    tokens: Tensor
    positions: Tensor
    owners: Tensor
    layout: Layout


def upload_nodes(plan: NodePlan, device: torch.device, *others: np.ndarray) -> tuple[Nodes, list[Tensor]]:
    """Send the `plan` to the device, with any `others` of the caller's arrays in the same copy."""
    tokens, positions, owners, queries, keys, cells, *uploaded_others = upload(
        device, plan.tokens, plan.positions, plan.owners, plan.queries, plan.keys, plan.cells, *others
    )
    if plan.queries.shape == plan.keys.shape and np.array_equal(plan.queries, plan.keys):
        mask = None  # all nodes are new, so the mask is the causal one
    else:
        columns = torch.arange(keys.shape[1], device=device)
        mask = columns <= positions[queries][:, None, :, None]  # a node sees its path up to itself
    return Nodes(plan, tokens, positions, owners, Layout(queries, keys, mask, cells)), uploaded_others
