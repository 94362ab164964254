"""Growing a tree of hypotheses over encoded sources, with a key-value cache."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .attention import Layout
from .decoder import Nodes, Predictions
from .kernels import Frozen
from .network import tree_decoder


class Extension(NamedTuple):
    """New `tokens` at the end of a path of cached `nodes`, for source number `owner`."""

    owner: int
    nodes: list[int]
    tokens: list[int]


class Stepper:
    """Nodes are numbered in the order of their making, and `size` is the next one's number."""

    def __init__(self, models: Sequence[Any], linear: Frozen, sources: Tensor, temperature: float = 1.0) -> None:
        self.linear, self.temperature, self.device, self.size = linear, temperature, sources.device, 0
        self._decoders = [tree_decoder(model, {"src_tokens": sources}, linear, cached=True) for model in models]

    def _arrange(self, extensions: Sequence[Extension]) -> tuple[Tensor, Tensor, Layout]:
        """The new tokens, their positions, and how they attend."""
        old, new = np.array([(len(nodes), len(tokens)) for _, nodes, tokens in extensions]).T
        starts, steps, columns = np.cumsum(new) - new, np.arange(new.max()), np.arange((old + new).max())
        queries = starts[:, None] + np.minimum(steps, new[:, None] - 1)
        keys = self.size + starts[:, None] + np.minimum(columns - old[:, None], new[:, None] - 1)
        keys[columns < old[:, None]] = [node for extension in extensions for node in extension.nodes]
        positions, real = old[:, None] + steps, steps < new[:, None]
        tokens = np.array([token for extension in extensions for token in extension.tokens])
        arrays = tokens, positions[real], queries, keys, columns <= positions[:, None, :, None], np.flatnonzero(real)
        tensors = [torch.from_numpy(array).to(self.device) for array in arrays]
        return tensors[0], tensors[1], Layout(*tensors[2:])

    def extend(self, extensions: Sequence[Extension], margins: Tensor | None = None) -> Iterator[Tensor]:
        """The log-probabilities [nodes, vocabulary] after each new token, in blocks. An ensemble is averaged.

        `margins` say, for each new node, how far below the best token the search still needs exact values.
        """
        owners = torch.tensor([extension.owner for extension in extensions], device=self.device)
        nodes = Nodes(*self._arrange(extensions), owners)
        self.size += len(nodes.tokens)
        predictions = [decoder.extend(nodes, self.linear) for decoder in self._decoders]
        step = 128 if owners.is_cpu else 2048
        blocks = (slice(start, start + step) for start in range(0, len(nodes.tokens), step))
        return (self._averaged(predictions, block, margins) for block in blocks)

    def _averaged(self, predictions: Sequence[Predictions], block: slice, margins: Tensor | None) -> Tensor:
        if len(predictions) == 1:
            return predictions[0].log_probabilities(block, self.temperature, margins)
        members = [member.log_probabilities(block, self.temperature, None) for member in predictions]
        return torch.stack(members).logsumexp(0) - math.log(len(members))
