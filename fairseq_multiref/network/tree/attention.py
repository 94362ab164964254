"""Attention between packed tokens. This alone needs rows of equal length, so it alone pads."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .dropout import dropout


@dataclass
class Layout:
    """Arranges N packed queries, and their packed keys, in R rows. Padding may hold any valid index.

    `queries` is [R, W] and `keys` [R, T]. `mask` [R, 1, W or 1, T] is true where a query sees a key; None means
    causal. `places` [N] says where in the R x W grid each query's result is read.
    """

    queries: Tensor
    keys: Tensor
    mask: Tensor | None
    places: Tensor

    def in_rows(self, packed: Tensor) -> Tensor:
        """From a value for each query [N, ...] to the grid [R, W, ...]."""
        return packed.index_select(0, self.queries.flatten()).unflatten(0, self.queries.shape)

    def packed(self, grid: Tensor) -> Tensor:
        """From the grid [R, W, ...] to a value for each query [N, ...]."""
        return grid.flatten(0, 1).index_select(0, self.places)


def _additive(mask: Tensor | None, query: Tensor, key: Tensor) -> Tensor:
    """The mask as a term of the scores: 0 where a query sees a key, and minus infinity elsewhere."""
    if mask is None:
        mask = query.new_ones(query.shape[2], key.shape[2], dtype=torch.bool).tril()
    return mask if mask.is_floating_point() else torch.where(mask, 0, -torch.inf).to(query.dtype)


def _stepwise(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, p: float) -> Tensor:
    """On the CPU, torch's fused attention has no dropout, and a bf16 backward pass four times as slow as this."""
    scores = (query * query.shape[3] ** -0.5) @ key.transpose(2, 3)
    return dropout((scores + _additive(mask, query, key)).softmax(3), p) @ value


def attend(
    queries: Tensor, keys_values: Tensor, layout: Layout, heads: int, p: float, bias: Tensor | None = None
) -> Tensor:
    """From queries [N, D] and keys beside their values [M, 2D], to [N, D].

    `p` is the dropout rate, and `bias` [R, heads, W, T] is added to the scores.
    """
    rows, size = len(layout.queries), queries.shape[1]
    query = layout.in_rows(queries).unflatten(2, (heads, -1)).transpose(1, 2)
    both = keys_values.index_select(0, layout.keys.flatten()).view(rows, -1, 2, heads, size // heads)
    key, value = (part.transpose(1, 2) for part in both.unbind(2))
    mask = layout.mask
    if bias is not None:
        mask = (bias.to(query.dtype) + _additive(mask, query, key)).contiguous()
    if query.is_cpu and query.requires_grad and (p or query.dtype == torch.bfloat16):
        mixed = _stepwise(query, key, value, mask, p)
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, mask, p, is_causal=mask is None)
    return layout.packed(mixed.transpose(1, 2).flatten(2))
