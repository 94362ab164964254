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


def _stepwise(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, p: float) -> Tensor:
    """On the CPU, torch's fused attention has no dropout, and a bf16 backward pass four times as slow as this."""
    scores = (query * query.shape[3] ** -0.5) @ key.transpose(2, 3)
    seen = torch.ones(scores.shape[2:], dtype=torch.bool).tril() if mask is None else mask
    return dropout((scores + torch.where(seen, 0, -torch.inf).to(scores.dtype)).softmax(3), p) @ value


def attend(queries: Tensor, keys_values: Tensor, layout: Layout, heads: int, p: float) -> Tensor:
    """From queries [N, D] and keys beside their values [M, 2D], to [N, D]. `p` is the dropout rate."""
    rows, size = len(layout.queries), queries.shape[1]
    query = queries.index_select(0, layout.queries.flatten()).view(rows, -1, heads, size // heads).transpose(1, 2)
    both = keys_values.index_select(0, layout.keys.flatten()).view(rows, -1, 2, heads, size // heads)
    key, value = (part.transpose(1, 2) for part in both.unbind(2))
    if query.is_cpu and query.requires_grad and (p or query.dtype == torch.bfloat16):
        mixed = _stepwise(query, key, value, layout.mask, p)
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, layout.mask, p, is_causal=layout.mask is None)
    return mixed.transpose(1, 2).reshape(-1, size).index_select(0, layout.places)
