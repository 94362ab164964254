"""Growing a tree of hypotheses over encoded sources, with a key-value cache."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .attention import Layout
from .kernels import Frozen
from .network import decode, encode


class Extension(NamedTuple):
    """New `tokens` at the end of a path of cached `nodes`, for source number `owner`."""

    owner: int
    nodes: list[int]
    tokens: list[int]


class _Cache:
    """One layer's keys and values, a row for each node."""

    def __init__(self) -> None:
        self.rows, self.used = torch.empty(0), 0

    def __call__(self, new: Tensor) -> Tensor:
        if self.used + len(new) > len(self.rows):
            grown = new.new_empty(2 * (self.used + len(new)), new.shape[1])
            grown[: self.used] = self.rows[: self.used].view(-1, new.shape[1])
            self.rows = grown
        self.rows[self.used : self.used + len(new)] = new
        self.used += len(new)
        return self.rows


class Stepper:
    """Nodes are numbered in the order of their making, and `size` is the next one's number."""

    def __init__(self, models: Sequence[Any], linear: Frozen, sources: Tensor, temperature: float = 1.0) -> None:
        self.linear, self.temperature, self.device, self.size = linear, temperature, sources.device, 0
        self._members = [
            (model, encode(model, sources, linear), [_Cache() for _ in model.decoder.layers]) for model in models
        ]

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

    def extend(self, extensions: Sequence[Extension]) -> Iterator[Tensor]:
        """The log-probabilities [nodes, vocabulary] after each new token, in blocks. An ensemble is averaged."""
        tokens, positions, layout = self._arrange(extensions)
        owners = torch.tensor([extension.owner for extension in extensions], device=self.device)
        self.size += len(tokens)
        features = [
            decode(model, tokens, positions, layout, owners, memory, self.linear, caches).split(
                128 if tokens.is_cpu else 2048
            )
            for model, memory, caches in self._members
        ]
        return map(self._log_probabilities, zip(*features, strict=True))

    def _log_probabilities(self, features: Sequence[Tensor]) -> Tensor:
        members = [
            self.linear(x / self.temperature, model.decoder.output_projection).float().log_softmax(1)
            for x, (model, _, _) in zip(features, self._members, strict=True)
        ]
        return members[0] if len(members) == 1 else torch.stack(members).logsumexp(0) - math.log(len(members))
