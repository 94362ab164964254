"""What a search asks of its models: the next token's log-probabilities along many paths of a growing tree."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from .attention import Layout
from .decoder import Nodes, Predictions
from .kernels import Frozen
from .network import tree_decoder

# Nodes whose log-probabilities are computed together. On a CPU, a block should stay in the cache.
_CPU_BLOCK, _GPU_BLOCK = 128, 2048
_PLAIN_PATHS = 8  # paths that PlainStepper runs together; each has logits for all of its tokens


class Extension(NamedTuple):
    """New `tokens` to add after a path of existing `nodes`, for the batch's source number `owner`."""

    owner: int
    nodes: list[int]
    tokens: list[int]


def _ensemble_mean(members: list[Tensor]) -> Tensor:
    """The log of the mean probability, from each model's log-probabilities."""
    return torch.stack(members).logsumexp(0) - math.log(len(members))


class Stepper:
    """Grows a tree of tokens over a batch of sources [S, L], with each model's tree decoder and key-value cache.

    Nodes are numbered in the order in which they are added, and `size` is the next one's number.
    """

    def __init__(
        self, models: Sequence[FairseqEncoderDecoderModel], linear: Frozen, sources: Tensor, temperature: float = 1.0
    ) -> None:
        self.linear = linear
        self.temperature = temperature
        self.device = sources.device
        self.size = 0
        self._decoders = [tree_decoder(model, {"src_tokens": sources}, linear, cached=True) for model in models]

    def extend(self, extensions: Sequence[Extension], margins: Tensor | None = None) -> Iterator[Tensor]:
        """Add N tokens in one pass. Returns the log-probabilities after each, in blocks [nodes, vocabulary].

        `margins` [N] say how far below a node's best token the search still needs exact values. A model may give minus
        infinity for the tokens beyond that. The probabilities of an ensemble are averaged.
        """
        nodes = self._new_nodes(extensions)
        count = len(nodes.tokens)
        self.size += count
        predictions = [decoder.extend(nodes, self.linear) for decoder in self._decoders]
        block_size = _CPU_BLOCK if nodes.tokens.is_cpu else _GPU_BLOCK
        blocks = (slice(start, start + block_size) for start in range(0, count, block_size))
        return (self._log_probabilities(predictions, block, margins) for block in blocks)

    def _new_nodes(self, extensions: Sequence[Extension]) -> Nodes:
        """Lay the R extensions out in rows. Each new token attends to its path's nodes, up to its own."""
        old_counts = np.array([len(extension.nodes) for extension in extensions])[:, None]  # [R, 1]
        new_counts = np.array([len(extension.tokens) for extension in extensions])[:, None]  # [R, 1]
        first_new = np.cumsum(new_counts, 0) - new_counts  # [R, 1]: where each row's tokens start among the N
        steps = np.arange(new_counts.max())  # [W]
        columns = np.arange((old_counts + new_counts).max())  # [T]

        # A short row is padded by repeating its last token.
        queries = first_new + np.minimum(steps, new_counts - 1)  # [R, W]
        keys = self.size + first_new + np.minimum(columns - old_counts, new_counts - 1)  # [R, T]
        keys[columns < old_counts] = [node for extension in extensions for node in extension.nodes]
        positions = old_counts + steps  # [R, W]
        is_real = steps < new_counts  # [R, W]
        mask = columns <= positions[:, None, :, None]  # [R, 1, W, T]

        def tensor(values: np.ndarray | list[int]) -> Tensor:
            return torch.from_numpy(np.asarray(values)).to(self.device)

        return Nodes(
            tokens=tensor([token for extension in extensions for token in extension.tokens]),
            positions=tensor(positions[is_real]),
            layout=Layout(tensor(queries), tensor(keys), tensor(mask), tensor(np.flatnonzero(is_real))),
            owners=tensor([extension.owner for extension in extensions]),
        )

    def _log_probabilities(self, predictions: Sequence[Predictions], block: slice, margins: Tensor | None) -> Tensor:
        if len(predictions) == 1:
            return predictions[0].log_probabilities(block, self.temperature, margins)
        # A token that one model rules out may be another's best, so an ensemble needs all values.
        return _ensemble_mean([member.log_probabilities(block, self.temperature, None) for member in predictions])


class PlainStepper:
    """`Stepper` for any fairseq model. It has no cache, and runs the model's own decoder over each whole path."""

    def __init__(
        self, models: Sequence[FairseqEncoderDecoderModel], sources: Tensor, pad: int, temperature: float = 1.0
    ) -> None:
        self.models = models
        self.pad = pad
        self.temperature = temperature
        self.device = sources.device
        self._tokens: list[int] = []  # of each node
        lengths = (sources != pad).sum(1)
        self._encoder_outs = [model.encoder(sources, src_lengths=lengths) for model in models]

    @property
    def size(self) -> int:
        """The number of nodes so far."""
        return len(self._tokens)

    def extend(self, extensions: Sequence[Extension]) -> Iterator[Tensor]:
        """Add the tokens. Returns the log-probabilities after each, in blocks [nodes, vocabulary]."""
        for extension in extensions:
            self._tokens += extension.tokens
        starts = range(0, len(extensions), _PLAIN_PATHS)
        return (self._log_probabilities(extensions[start : start + _PLAIN_PATHS]) for start in starts)

    def _log_probabilities(self, extensions: Sequence[Extension]) -> Tensor:
        paths, is_new = [], []
        for _, nodes, tokens in extensions:
            paths.append(torch.tensor([self._tokens[node] for node in nodes] + tokens))
            is_new.append(torch.arange(len(paths[-1])) >= len(nodes))
        inputs = collate_tokens(paths, self.pad).to(self.device)  # [R, T]
        wanted = collate_tokens(is_new, False).to(self.device)  # [R, T]
        owners = torch.tensor([extension.owner for extension in extensions], device=self.device)

        members = []
        for model, encoder_out in zip(self.models, self._encoder_outs, strict=True):
            if isinstance(encoder_out, dict):
                encoder_out = dict(encoder_out)  # fconv reorders it in place
            logits, *rest = model.decoder(inputs, encoder_out=model.encoder.reorder_encoder_out(encoder_out, owners))
            scores = model.get_normalized_probs((logits / self.temperature, *rest), log_probs=True)
            members.append(scores[wanted].float())
        return _ensemble_mean(members)
