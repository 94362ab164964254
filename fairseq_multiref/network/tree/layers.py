"""The parts of fairseq's Transformer layers, and its whole encoder, over packed tokens [N]."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import torch
import torch.nn.functional as F
from fairseq.modules import gelu
from torch import Tensor

from .attention import Layout, attend
from .dropout import dropout, rate


class Linear(Protocol):
    def __call__(self, x: Tensor, *modules: Any) -> Tensor:
        """The outputs of these linear layers, side by side."""


def plain_linear(x: Tensor, *modules: Any) -> Tensor:
    """A `Linear` that leaves the work to the modules themselves."""
    outputs = [module(x) for module in modules]
    return outputs[0] if len(outputs) == 1 else torch.cat(outputs, 1)


def joined(modules: tuple[Any, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
    """The weight and bias of one linear layer that does the work of several."""

    def join(name: str) -> Tensor:
        parts = [getattr(module, name).to(dtype) for module in modules]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    return join("weight"), None if modules[0].bias is None else join("bias")


def embed(side: Any, tokens: Tensor, positions: Tensor, sparse: bool, dropped: Tensor | None = None) -> Tensor:
    """The input of an encoder's or decoder's first layer. Where `dropped` [N] is true, only the position is left."""
    table = side.embed_tokens
    x = side.embed_scale * F.embedding(tokens, table.weight, table.padding_idx, sparse=sparse)
    if dropped is not None:
        x = x.masked_fill(dropped[:, None], 0)
    if side.embed_positions is not None:
        x = x + F.embedding(positions, side.embed_positions(tokens.new_zeros(1, int(positions.max()) + 1))[0])
    if side.layernorm_embedding is not None:
        x = side.layernorm_embedding(x)
    return dropout(x, rate(side.dropout_module))


def residual(layer: Any, norm: Any, x: Tensor, block: Callable[..., Tensor], *args: Any) -> Tensor:
    """x plus `block(x, *args)`, normalised before or after as the layer has it."""
    x = x + dropout(block(norm(x) if layer.normalize_before else x, *args), rate(layer.dropout_module))
    return x if layer.normalize_before else norm(x)


def attention(
    x: Tensor,
    module: Any,
    layout: Layout,
    linear: Linear,
    keys: Tensor | Callable[[Tensor], Tensor] | None,
    bias: Tensor | None = None,
) -> Tensor:
    """`keys` is another sequence's keys and values; or what turns x's own into those that `layout` names."""
    if isinstance(keys, Tensor):
        queries, keys_values = linear(x, module.q_proj), keys
    else:
        projected = linear(x, module.q_proj, module.k_proj, module.v_proj)
        queries, keys_values = projected.split([module.embed_dim, 2 * module.embed_dim], 1)
        keys_values = keys(keys_values) if keys else keys_values
    mixed = attend(queries, keys_values, layout, module.num_heads, rate(module.dropout_module), bias)
    return linear(mixed, module.out_proj)


def activation_of(layer: Any) -> Callable[[Tensor], Tensor]:
    return F.gelu if layer.activation_fn is gelu else layer.activation_fn  # fairseq's copies to fp32 first


def feed_forward(x: Tensor, layer: Any, linear: Linear) -> Tensor:
    return linear(dropout(activation_of(layer)(linear(x, layer.fc1)), rate(layer.activation_dropout_module)), layer.fc2)


@dataclass
class Encoded:
    """S sources with N tokens in all.

    `tokens` [S, L] are padded on either side, and `mask` [S, L] is false for the padding. `rows` [S, L] says where in
    `states` [N, D] each token's state is.
    """

    tokens: Tensor
    mask: Tensor
    rows: Tensor
    states: Tensor


def encode(
    encoder: Any, sources: Tensor, linear: Linear, sparse: bool = False, dropped: Tensor | None = None
) -> Encoded:
    """Run a fairseq TransformerEncoder on `sources` [S, L]. With `sparse`, its embeddings get a sparse gradient."""
    mask = sources != encoder.padding_idx
    rows = (mask.flatten().cumsum(0) - 1).clamp(min=0).view_as(mask)
    layout = Layout(rows, rows, mask[:, None, None], mask.flatten().nonzero()[:, 0])
    x = embed(encoder, sources[mask], (mask.cumsum(1) - 1)[mask], sparse, None if dropped is None else dropped[mask])
    for layer in encoder.layers:
        x = residual(layer, layer.self_attn_layer_norm, x, attention, layer.self_attn, layout, linear, None)
        x = residual(layer, layer.final_layer_norm, x, feed_forward, layer, linear)
    return Encoded(sources, mask, rows, x if encoder.layer_norm is None else encoder.layer_norm(x))
