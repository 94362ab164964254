"""The parts of fairseq's Transformer layers, and its whole encoder, over packed tokens [N, D].

These functions take fairseq's own modules, and use their weights. Every matrix product goes through a `Linear`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.models.transformer import TransformerDecoderBase, TransformerEncoderBase
from fairseq.modules import MultiheadAttention, gelu
from fairseq.modules.transformer_layer import TransformerDecoderLayerBase, TransformerEncoderLayerBase
from torch import Tensor, nn

from .attention import Layout, attend
from .dropout import current_rate, dropout
from .transfer import upload

type Layer = TransformerEncoderLayerBase | TransformerDecoderLayerBase
TensorMap = Callable[[Tensor], Tensor]


class Linear(Protocol):
    """A way to run linear layers: `plain_linear`, `kernels.Frozen` for decoding, or `trainable.Trainable`."""

    def __call__(self, x: Tensor, *modules: nn.Linear) -> Tensor:
        """The outputs of these layers for `x` [N, D], side by side."""


def plain_linear(x: Tensor, *modules: nn.Linear) -> Tensor:
    """A `Linear` that leaves the work to the modules themselves."""
    outputs = [module(x) for module in modules]
    return outputs[0] if len(outputs) == 1 else torch.cat(outputs, 1)


def joined_weights(modules: tuple[nn.Linear, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
    """The weight and bias, as `dtype`, of one linear layer that does the work of all `modules`."""

    def join(name: str) -> Tensor:
        parts = [getattr(module, name).to(dtype) for module in modules]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    return join("weight"), None if modules[0].bias is None else join("bias")


def embed(
    stack: TransformerEncoderBase | TransformerDecoderBase,
    tokens: Tensor,
    positions: Tensor,
    length: int,
    sparse: bool,
    dropped: Tensor | None = None,
) -> Tensor:
    """The input [N, D] of the first layer of an encoder or decoder, for `tokens` [N] at `positions` [N].

    All positions are below `length`. With `sparse`, the table gets a sparse gradient. Where `dropped` [N] is true, only
    the position is embedded.
    """
    table = stack.embed_tokens
    x = stack.embed_scale * F.embedding(tokens, table.weight, table.padding_idx, sparse=sparse)
    if dropped is not None:
        x = x.masked_fill(dropped[:, None], 0)
    if stack.embed_positions is not None:
        # fairseq's module takes a sentence, and not positions, so it gets one that is long enough.
        by_position = stack.embed_positions(tokens.new_zeros(1, length))[0]
        x = x + F.embedding(positions, by_position)
    if stack.layernorm_embedding is not None:
        x = stack.layernorm_embedding(x)
    return dropout(x, current_rate(stack.dropout_module))


def residual(layer: Layer, norm: nn.Module, block: TensorMap, x: Tensor) -> Tensor:
    """`x + block(x)`, with the layer's dropout, and with `norm` before or after, as the layer has it."""
    rate = current_rate(layer.dropout_module)
    if layer.normalize_before:
        return x + dropout(block(norm(x)), rate)
    return norm(x + dropout(block(x), rate))


def self_attention(
    module: MultiheadAttention,
    layout: Layout,
    linear: Linear,
    x: Tensor,
    cache: TensorMap | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """Attention of the tokens `x` to each other, and to earlier ones.

    `cache` takes the new tokens' keys and values, and returns those of all tokens so far, which `layout` indexes.
    """
    projected = linear(x, module.q_proj, module.k_proj, module.v_proj)
    queries, keys_values = projected.split([module.embed_dim, 2 * module.embed_dim], 1)
    if cache is not None:
        keys_values = cache(keys_values)
    attended = attend(queries, keys_values, layout, module.num_heads, current_rate(module.dropout_module), bias)
    return linear(attended, module.out_proj)


def cross_attention(
    module: MultiheadAttention, layout: Layout, linear: Linear, keys_values: Tensor, bias: Tensor | None, x: Tensor
) -> Tensor:
    """Attention of the tokens `x` to the source, whose `keys_values` [source tokens, 2D] are already projected."""
    queries = linear(x, module.q_proj)
    attended = attend(queries, keys_values, layout, module.num_heads, current_rate(module.dropout_module), bias)
    return linear(attended, module.out_proj)


def activate(activation: TensorMap, x: Tensor) -> Tensor:
    """Apply one of fairseq's activation functions. Its GELU copies to fp32 first, so torch's own takes its place."""
    return F.gelu(x) if activation is gelu else activation(x)


def feed_forward(layer: Layer, linear: Linear, x: Tensor) -> Tensor:
    """The layer's feed-forward block."""
    hidden = activate(layer.activation_fn, linear(x, layer.fc1))
    return linear(dropout(hidden, current_rate(layer.activation_dropout_module)), layer.fc2)


@dataclass
class Sources:
    """A batch of S sources.

    Attributes:
        tokens: [S, L], padded on either side.
        on_host: the same. Source dropout may have hidden tokens in `tokens` alone.
        dropped: [S, L], true for the tokens that the encoder is not to see.
    """

    tokens: Tensor
    on_host: np.ndarray
    dropped: Tensor | None = None

    @classmethod
    def read_back(cls, tokens: Tensor, dropped: Tensor | None = None) -> Self:
        """For a caller that has no copy on the host. This waits for the device."""
        return cls(tokens, tokens.cpu().numpy(), dropped)


@dataclass
class Encoded:
    """A batch of S sources after the encoder.

    Attributes:
        sources: its input.
        mask: [S, L], false for the padding.
        indices: [S, L], where in `states` each token's state is.
        states: [source tokens, D], packed.
    """

    sources: Sources
    mask: Tensor
    indices: Tensor
    states: Tensor


def encode(encoder: TransformerEncoderBase, sources: Sources, linear: Linear, sparse: bool = False) -> Encoded:
    """Run the encoder on the `sources`. `sparse` is as for `embed`."""
    mask = sources.tokens != encoder.padding_idx
    indices = (mask.flatten().cumsum(0) - 1).clamp(min=0).view_as(mask)
    host_mask = sources.on_host != encoder.padding_idx
    (cells,) = upload(mask.device, np.flatnonzero(host_mask))
    layout = Layout(queries=indices, keys=indices, mask=mask[:, None, None], cells=cells)
    positions = layout.packed(mask.cumsum(1) - 1)
    dropped = None if sources.dropped is None else layout.packed(sources.dropped)
    x = embed(encoder, layout.packed(sources.tokens), positions, host_mask.sum(1).max(), sparse, dropped)
    for layer in encoder.layers:
        x = residual(layer, layer.self_attn_layer_norm, partial(self_attention, layer.self_attn, layout, linear), x)
        x = residual(layer, layer.final_layer_norm, partial(feed_forward, layer, linear), x)
    if encoder.layer_norm is not None:
        x = encoder.layer_norm(x)
    return Encoded(sources, mask, indices, x)
