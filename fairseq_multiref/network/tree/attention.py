"""Attention between packed tokens. It is the only step that needs rows of equal length, and so the only one to pad."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .dropout import dropout


@dataclass
class Layout:
    """Arranges N packed queries, and their packed keys, in R padded rows. Padding may hold any valid index.

    Attributes:
        queries: [R, W], the index of the packed query in each cell.
        keys: [R, T], the index of each packed key that a row's queries attend to.
        mask: [R, 1, W or 1, T], true where a query sees a key. None stands for the causal mask.
        cells: [N], for each packed query, the cell of the flattened R x W grid from which its result is read.
    """

    queries: Tensor
    keys: Tensor
    mask: Tensor | None
    cells: Tensor

    def in_rows(self, packed: Tensor) -> Tensor:
        """From a value for each query [N, ...] to the grid [R, W, ...]."""
        return packed.index_select(0, self.queries.flatten()).unflatten(0, self.queries.shape)

    def keys_in_rows(self, packed: Tensor) -> Tensor:
        """From a value for each packed key to the grid [R, T, ...]."""
        return packed.index_select(0, self.keys.flatten()).unflatten(0, self.keys.shape)

    def packed(self, grid: Tensor) -> Tensor:
        """From the grid [R, W, ...] to a value for each query [N, ...]."""
        return grid.flatten(0, 1).index_select(0, self.cells)


def _additive_mask(mask: Tensor | None, query: Tensor, key: Tensor) -> Tensor:
    """The mask as a term of the scores: 0 where a query sees a key, and minus infinity elsewhere."""
    if mask is None:
        mask = query.new_ones(query.shape[2], key.shape[2], dtype=torch.bool).tril()
    if mask.is_floating_point():
        return mask
    return torch.where(mask, 0, -torch.inf).to(query.dtype)


def _unfused_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout_rate: float) -> Tensor:
    """`F.scaled_dot_product_attention`, step by step.

    On the CPU, torch's fused kernel has no dropout, and its backward pass in bf16 is four times as slow as this.
    """
    scores = (query * query.shape[3] ** -0.5) @ key.transpose(2, 3)
    weights = (scores + _additive_mask(mask, query, key)).softmax(3)
    return dropout(weights, dropout_rate) @ value


def attend(
    queries: Tensor, keys_values: Tensor, layout: Layout, heads: int, dropout_rate: float, bias: Tensor | None = None
) -> Tensor:
    """Multi-head attention, without its projections. Returns [N, D].

    Args:
        queries: [N, D].
        keys_values: [keys, 2D], each key beside its value.
        layout: which keys each query attends to.
        heads: the number of heads.
        dropout_rate: of the attention weights.
        bias: [R, heads, W, T], added to the scores.
    """
    query = layout.in_rows(queries).unflatten(2, (heads, -1)).transpose(1, 2)  # [R, heads, W, D / heads]
    key, value = layout.keys_in_rows(keys_values).unflatten(2, (2, heads, -1)).unbind(2)
    key, value = key.transpose(1, 2), value.transpose(1, 2)  # [R, heads, T, D / heads]
    mask = layout.mask
    if bias is not None:
        mask = (bias.to(query.dtype) + _additive_mask(mask, query, key)).contiguous()
    if query.is_cpu and query.requires_grad and (dropout_rate > 0 or query.dtype == torch.bfloat16):
        attended = _unfused_attention(query, key, value, mask, dropout_rate)
    else:
        attended = F.scaled_dot_product_attention(query, key, value, mask, dropout_rate, is_causal=mask is None)
    return layout.packed(attended.transpose(1, 2).flatten(2))
