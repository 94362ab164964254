"""The forward pass of fairseq's Transformer, over packed tokens [N]."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
import torch.nn.functional as F
from fairseq.models.bart import BARTModel
from fairseq.models.transformer import TransformerModel, TransformerModelBase
from fairseq.modules import gelu
from torch import Tensor

from .attention import Layout, attend
from .dropout import dropout, rate

# Options that add something to the stock layers.
_EXTRAS = [
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "base_layers",
    "checkpoint_activations",
    "cross_self_attention",
    "no_cross_attention",
    "quant_noise_pq",
    "quant_noise_scalar",
    "scale_attn",
    "scale_fc",
    "scale_heads",
    "scale_resids",
]


class Linear(Protocol):
    def __call__(self, x: Tensor, *modules: Any) -> Tensor:
        """The outputs of these linear layers, side by side."""


def is_supported(model: Any) -> bool:
    if type(model) not in (BARTModel, TransformerModel, TransformerModelBase):
        return False
    cfg, decoder = model.cfg, model.decoder
    extras = [getattr(cfg, name, None) for name in _EXTRAS] + [decoder.project_in_dim, decoder.project_out_dim]
    extras += [side.layerdrop or side.xformers_att_config for side in (cfg.encoder, cfg.decoder)]
    return not any(extras)


@dataclass
class Memory:
    """S encoded sources: each decoder layer's keys and values [N, 2D], and their rows [S, L] with a mask."""

    keys_values: list[Tensor]
    rows: Tensor
    mask: Tensor


def _embed(side: Any, tokens: Tensor, positions: Tensor, sparse: bool) -> Tensor:
    table = side.embed_tokens
    x = side.embed_scale * F.embedding(tokens, table.weight, table.padding_idx, sparse=sparse)
    if side.embed_positions is not None:
        x = x + F.embedding(positions, side.embed_positions(tokens.new_zeros(1, int(positions.max()) + 1))[0])
    if side.layernorm_embedding is not None:
        x = side.layernorm_embedding(x)
    return dropout(x, rate(side.dropout_module))


def _is_tied(model: Any, side: Any) -> bool:
    """A tied table gets a dense gradient from the output layer, to which a sparse one is added cheaply."""
    return side.embed_tokens.weight is model.decoder.output_projection.weight and not side.embed_tokens.weight.is_cuda


def _residual(layer: Any, norm: Any, x: Tensor, block: Callable[..., Tensor], *args: Any) -> Tensor:
    x = x + dropout(block(norm(x) if layer.normalize_before else x, *args), rate(layer.dropout_module))
    return x if layer.normalize_before else norm(x)


def _attention(
    x: Tensor, module: Any, layout: Layout, linear: Linear, keys: Tensor | Callable[[Tensor], Tensor] | None
) -> Tensor:
    """`keys` is another sequence's keys and values; or what turns x's own into those that `layout` names."""
    if isinstance(keys, Tensor):
        queries, keys_values = linear(x, module.q_proj), keys
    else:
        projected = linear(x, module.q_proj, module.k_proj, module.v_proj)
        queries, keys_values = projected.split([module.embed_dim, 2 * module.embed_dim], 1)
        keys_values = keys(keys_values) if keys else keys_values
    return linear(attend(queries, keys_values, layout, module.num_heads, rate(module.dropout_module)), module.out_proj)


def _feed_forward(x: Tensor, layer: Any, linear: Linear) -> Tensor:
    activation = F.gelu if layer.activation_fn is gelu else layer.activation_fn  # fairseq's copies to fp32 first
    return linear(dropout(activation(linear(x, layer.fc1)), rate(layer.activation_dropout_module)), layer.fc2)


def encode(model: Any, sources: Tensor, linear: Linear) -> Memory:
    """`sources` is [S, L], padded on either side."""
    encoder = model.encoder
    mask = sources != encoder.padding_idx
    rows = (mask.flatten().cumsum(0) - 1).clamp(min=0).view_as(mask)
    layout = Layout(rows, rows, mask[:, None, None], mask.flatten().nonzero()[:, 0])
    x = _embed(encoder, sources[mask], (mask.cumsum(1) - 1)[mask], _is_tied(model, encoder))
    for layer in encoder.layers:
        x = _residual(layer, layer.self_attn_layer_norm, x, _attention, layer.self_attn, layout, linear, None)
        x = _residual(layer, layer.final_layer_norm, x, _feed_forward, layer, linear)
    x = x if encoder.layer_norm is None else encoder.layer_norm(x)
    attentions = [layer.encoder_attn for layer in model.decoder.layers]
    return Memory([linear(x, module.k_proj, module.v_proj) for module in attentions], rows, mask)


def decode(
    model: Any,
    tokens: Tensor,
    positions: Tensor,
    layout: Layout,
    owners: Tensor,
    memory: Memory,
    linear: Linear,
    caches: Sequence[Callable[[Tensor], Tensor]] | None = None,
) -> Tensor:
    """The features [N, D] of N tree nodes. A row of `layout` is one path; `owners` [R] is each path's source.

    Each layer's cache takes the new nodes' keys and values, and gives those of all nodes so far.
    """
    decoder = model.decoder
    cross = Layout(layout.queries, memory.rows[owners], memory.mask[owners][:, None, None], layout.places)
    x = _embed(decoder, tokens, positions, _is_tied(model, decoder))
    for number, (layer, source) in enumerate(zip(decoder.layers, memory.keys_values, strict=True)):
        cache = caches[number] if caches else None
        x = _residual(layer, layer.self_attn_layer_norm, x, _attention, layer.self_attn, layout, linear, cache)
        x = _residual(layer, layer.encoder_attn_layer_norm, x, _attention, layer.encoder_attn, cross, linear, source)
        x = _residual(layer, layer.final_layer_norm, x, _feed_forward, layer, linear)
    return x if decoder.layer_norm is None else decoder.layer_norm(x)


def joined(modules: tuple[Any, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
    """The weight and bias of one linear layer that does the work of several."""

    def join(name: str) -> Tensor:
        parts = [getattr(module, name).to(dtype) for module in modules]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    return join("weight"), None if modules[0].bias is None else join("bias")
