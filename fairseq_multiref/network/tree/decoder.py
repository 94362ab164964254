"""A decoder's layers over a tree of tokens, and what a model offers so that training and search can run it that way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from .attention import Layout
from .layers import Encoded, Linear, attention, feed_forward, residual


@dataclass
class Nodes:
    """N new nodes of a tree: their `tokens` and `positions` [N] in the output.

    A row of `layout` is one path from the root, and `owners` [R] is each path's source. Nodes are numbered in the order
    of their making, and a node comes after its parent.
    """

    tokens: Tensor
    positions: Tensor
    layout: Layout
    owners: Tensor

    @property
    def paths(self) -> Tensor:
        """For each node [N], a path that it is on."""
        return self.layout.places // self.layout.queries.shape[1]

    @property
    def parents(self) -> Tensor:
        """The number of each node's parent [N], or -1 for a root."""
        return torch.where(self.positions > 0, self.layout.keys[self.paths, self.positions - 1], -1)


class Predictions(Protocol):
    """A decoder's distribution over the next token, at each of N nodes."""

    def log_probabilities(self, nodes: slice, temperature: float, margins: Tensor | None) -> Tensor:
        """Of all tokens at some of the nodes [nodes, vocabulary].

        A token that is more than its node's margin [N] below the best one may get minus infinity instead.
        """

    def of_targets(self, nodes: Tensor, targets: Tensor, with_totals: bool) -> tuple[Tensor, Tensor | None]:
        """For training: the log-probabilities of `targets` [E] at `nodes` [E].

        With `with_totals`, also each node's sum of log-probabilities over the vocabulary [N], for label smoothing.
        """


class _Cache:
    """One layer's keys and values, a row for each node."""

    def __init__(self) -> None:
        self.rows, self.used = torch.empty(0), 0

    def __call__(self, new: Tensor) -> Tensor:
        """Add the new nodes' rows, and return those of all nodes so far."""
        if self.used + len(new) > len(self.rows):
            grown = new.new_empty(2 * (self.used + len(new)), new.shape[1])
            grown[: self.used] = self.rows[: self.used].view(-1, new.shape[1])
            self.rows = grown
        self.rows[self.used : self.used + len(new)] = new
        self.used += len(new)
        return self.rows


class TreeDecoder(ABC):
    """One model's decoder over a batch of encoded sources. Only a `cached` one can be extended more than once."""

    def __init__(self, decoder: Any, encoded: Encoded, linear: Linear, cached: bool) -> None:
        self.decoder, self.encoded = decoder, encoded
        attentions = [layer.encoder_attn for layer in decoder.layers]
        self._sources = [linear(encoded.states, module.k_proj, module.v_proj) for module in attentions]
        self._caches = [_Cache() if cached else None for _ in decoder.layers]

    @abstractmethod
    def extend(self, nodes: Nodes, linear: Linear) -> Predictions:
        """Add `nodes` to the tree, and predict what follows each."""

    def source_layout(self, nodes: Nodes) -> Layout:
        """How the nodes attend to their sources."""
        rows, mask = self.encoded.rows[nodes.owners], self.encoded.mask[nodes.owners]
        return Layout(nodes.layout.queries, rows, mask[:, None, None], nodes.layout.places)

    def run_layers(
        self,
        x: Tensor,
        nodes: Nodes,
        linear: Linear,
        self_bias: Tensor | None = None,
        source_biases: Sequence[Tensor] | None = None,
    ) -> Tensor:
        """From the nodes' inputs [N, D] to their features. The biases are added to the attention scores."""
        own, cross = nodes.layout, self.source_layout(nodes)
        for number, layer in enumerate(self.decoder.layers):
            cache, source = self._caches[number], self._sources[number]
            bias = source_biases[number] if source_biases else None
            x = residual(
                layer, layer.self_attn_layer_norm, x, attention, layer.self_attn, own, linear, cache, self_bias
            )
            x = residual(
                layer, layer.encoder_attn_layer_norm, x, attention, layer.encoder_attn, cross, linear, source, bias
            )
            x = residual(layer, layer.final_layer_norm, x, feed_forward, layer, linear)
        return x


class TreeModel(ABC):
    """A model that brings its own tree decoder. Stock Transformers get theirs from `network.py`."""

    @abstractmethod
    def tree_decoder(self, inputs: dict[str, Any], linear: Linear, cached: bool) -> TreeDecoder:
        """Encode a batch's `net_input`, and return a decoder over it."""
