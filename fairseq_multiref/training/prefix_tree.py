"""The prefixes that a source's references share, as a tree."""

from typing import NamedTuple

import torch
from torch import Tensor


class PrefixTree(NamedTuple):
    """R rows of T tokens, as P distinct paths. A node is a distinct prefix; nodes are numbered in order of appearance.

    Attributes:
        paths: [P, 1 + T], the distinct rows in sorted order, each with its owner in column 0.
        path_of_row: [R], which path each row is.
        nodes: [P, T], the node that ends at each token. Padding holds some valid node.
        is_new: [P, T], true where a node appears for the first time.
    """

    paths: Tensor
    path_of_row: Tensor
    nodes: Tensor
    is_new: Tensor


def prefix_tree(rows: Tensor, owners: Tensor, pad: int) -> PrefixTree:
    """Numbers the distinct prefixes of `rows` [R, T]. Only rows with the same one of `owners` [R] share a prefix."""
    paths, path_of_row = torch.cat([owners[:, None], rows], 1).unique(dim=0, return_inverse=True)

    # In sorted order, a path shares its longest prefix with the one before. It is new from their first difference on.
    differs = paths != paths.roll(1, 0)
    is_new = differs.cumsum(1)[:, 1:] > 0
    is_new[0] = True
    is_new &= paths[:, 1:] != pad

    # New nodes are counted from 1. Any other token takes the latest number above it in its column.
    numbers = is_new.flatten().cumsum(0).view_as(is_new).masked_fill(~is_new, 0)
    nodes = numbers.cummax(0).values - 1
    return PrefixTree(paths, path_of_row, nodes.clamp(min=0), is_new)
