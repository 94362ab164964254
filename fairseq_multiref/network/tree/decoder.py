"""A decoder's layers over a tree of tokens, and what a model offers so that training and search can run it that way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Protocol

import numpy as np
import torch
from fairseq.models import FairseqDecoder
from torch import Tensor

from .attention import Layout
from .layers import Encoded, Linear, Sources, cross_attention, feed_forward, residual, self_attention
from .nodes import Nodes


class Predictions(Protocol):
    """A decoder's distribution over the next token, at each of N nodes. Only what is asked for is computed."""

    def log_probabilities(self, nodes: slice, temperature: float, margins: Tensor | None) -> Tensor:
        """For a search: the log-probabilities [nodes, vocabulary] of all tokens, at some of the nodes.

        A token that is more than its node's margin (`margins` [N]) below the best one may get minus infinity instead.
        """

    def of_targets(self, nodes: np.ndarray, targets: np.ndarray, with_totals: bool) -> tuple[Tensor, Tensor | None]:
        """For training: the log-probabilities [E] of the tokens `targets` [E] at `nodes` [E].

        With `with_totals`, also each node's sum of log-probabilities over the vocabulary [N], for label smoothing.
        """


class _KeyValueCache:
    """One layer's keys and values, a row for each node. Paths share rows, so nothing is ever reordered."""

    def __init__(self) -> None:
        self.rows = torch.empty(0)
        self.used = 0

    def __call__(self, new: Tensor) -> Tensor:
        """Add the new nodes' rows, and return those of all nodes so far, followed by some unused ones."""
        needed = self.used + len(new)
        if needed > len(self.rows):
            grown = new.new_empty(2 * needed, new.shape[1])
            grown[: self.used] = self.rows[: self.used].view(-1, new.shape[1])
            self.rows = grown
        self.rows[self.used : needed] = new
        self.used = needed
        return self.rows


class TreeDecoder(ABC):
    """One model's `decoder` over a batch of `encoded` sources. Only a `cached` one can be extended more than once."""

    def __init__(self, decoder: FairseqDecoder, encoded: Encoded, linear: Linear, cached: bool) -> None:
        self.decoder = decoder
        self.encoded = encoded
        # A source's keys and values are projected once, however many paths attend to it.
        attentions = [layer.encoder_attn for layer in decoder.layers]
        self._source_keys_values = [linear(encoded.states, module.k_proj, module.v_proj) for module in attentions]
        self._caches = [_KeyValueCache() if cached else None for _ in decoder.layers]

    @abstractmethod
    def extend(self, nodes: Nodes, linear: Linear) -> Predictions:
        """Add `nodes` to the tree, and predict what follows each."""

    def source_layout(self, nodes: Nodes) -> Layout:
        """How the nodes attend to their sources: in the same rows, with the source's tokens as keys."""
        keys, mask = self.encoded.indices[nodes.owners], self.encoded.mask[nodes.owners]
        return Layout(nodes.layout.queries, keys, mask[:, None, None], nodes.layout.cells)

    def run_layers(
        self,
        x: Tensor,
        nodes: Nodes,
        linear: Linear,
        self_bias: Tensor | None = None,
        source_biases: Sequence[Tensor] | None = None,
    ) -> Tensor:
        """From the nodes' inputs `x` [N, D] to their features [N, D].

        `self_bias` [R, heads, W, T] is added to the scores of each layer's self-attention. `source_biases` has one
        [R, heads, W, L] for each layer's attention to the source.
        """
        source_layout = self.source_layout(nodes)
        for number, layer in enumerate(self.decoder.layers):
            cache, source = self._caches[number], self._source_keys_values[number]
            source_bias = source_biases[number] if source_biases else None
            to_output = partial(self_attention, layer.self_attn, nodes.layout, linear, cache=cache, bias=self_bias)
            to_source = partial(cross_attention, layer.encoder_attn, source_layout, linear, source, source_bias)
            x = residual(layer, layer.self_attn_layer_norm, to_output, x)
            x = residual(layer, layer.encoder_attn_layer_norm, to_source, x)
            x = residual(layer, layer.final_layer_norm, partial(feed_forward, layer, linear), x)
        return x


class TreeModel(ABC):
    """A model that brings its own tree decoder. Stock Transformers get theirs from `network.py`."""

    @abstractmethod
    def tree_decoder(self, sources: Sources, linear: Linear, cached: bool) -> TreeDecoder:
        """Encode the `sources`, and return a decoder over them."""
