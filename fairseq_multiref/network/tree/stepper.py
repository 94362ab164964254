"""What a search asks of its models: the best next tokens along many paths of a growing tree."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from .decoder import Predictions
from .kernels import Frozen
from .layers import Sources
from .network import tree_decoder
from .nodes import NodePlan, upload_nodes
from .selecting import NextTokens, Selector
from .transfer import upload

# Nodes whose log-probabilities are computed together. On a CPU, a block should stay in the cache.
_CPU_BLOCK, _GPU_BLOCK = 64, 2048
# Attention's kernels round a row's last few keys, and rows of very few queries, in another way than the rest. In bf16
# and int8 such a difference grows from layer to layer. So that a sentence's scores don't depend on its batch, keys
# start in the first column, and rows are padded to multiples of these.
_KEY_COLUMNS, _QUERY_COLUMNS = 16, 4
_PLAIN_PATHS = 8  # paths that PlainStepper runs together; each has logits for all of its tokens


class Extension(NamedTuple):
    """New `tokens` to add after a path of existing `nodes`, for the batch's source number `owner`."""

    owner: int
    nodes: list[int]
    tokens: list[int]


def _round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def _aligned(rows: np.ndarray, pad: int, device: torch.device) -> Sources:
    """The sources `rows` [S, L], with all padding on the right, up to a multiple of `_KEY_COLUMNS`."""
    is_token = rows != pad
    lengths = is_token.sum(1, keepdims=True)
    aligned = np.full((len(rows), _round_up(lengths.max(), _KEY_COLUMNS)), pad)
    aligned[np.arange(aligned.shape[1]) < lengths] = rows[is_token]
    return Sources(upload(device, aligned)[0], aligned)


def _ensemble_mean(members: list[Tensor]) -> Tensor:
    """The log of the mean probability, from each model's log-probabilities."""
    return torch.stack(members).logsumexp(0) - math.log(len(members))


class Stepper:
    """Grows a tree of tokens over a batch of sources [S, L], with each model's tree decoder and key-value cache.

    Nodes are numbered in the order in which they are added, and `size` is the next one's number.
    """

    def __init__(
        self,
        models: Sequence[FairseqEncoderDecoderModel],
        linear: Frozen,
        sources: np.ndarray,
        select: Selector,
        temperature: float = 1.0,
    ) -> None:
        self.linear = linear
        self.select = select
        self.temperature = temperature
        self.device = next(models[0].parameters()).device
        self.size = 0
        aligned = _aligned(sources, models[0].encoder.padding_idx, self.device)
        self._decoders = [tree_decoder(model, aligned, linear, cached=True) for model in models]

    def extend(
        self, extensions: Sequence[Extension], wanted: np.ndarray, margins: np.ndarray | None = None
    ) -> NextTokens:
        """Add N tokens in one pass. Returns the best tokens after each, and the scores of those `wanted` [N, M].

        `margins` [N] say how far below a node's best token the search still needs exact values. A model may give minus
        infinity for the tokens beyond that. The probabilities of an ensemble are averaged.
        """
        nodes, (wanted_on_device,) = upload_nodes(self._plan(extensions), self.device, wanted)
        count = len(nodes.tokens)
        self.size += count
        predictions = [decoder.extend(nodes, self.linear) for decoder in self._decoders]
        is_cpu = self.device.type == "cpu"
        # Acting on the margins takes a look at the scores, for which a GPU would have to be waited for.
        usable_margins = torch.from_numpy(margins) if is_cpu and margins is not None else None
        block_size = _CPU_BLOCK if is_cpu else _GPU_BLOCK
        blocks = (
            self._log_probabilities(predictions, slice(start, start + block_size), usable_margins)
            for start in range(0, count, block_size)
        )
        return self.select(blocks, wanted_on_device)

    def _plan(self, extensions: Sequence[Extension]) -> NodePlan:
        """Lay the R extensions out in rows."""
        old_counts = np.array([len(extension.nodes) for extension in extensions])[:, None]  # [R, 1]
        new_counts = np.array([len(extension.tokens) for extension in extensions])[:, None]  # [R, 1]
        first_new = np.cumsum(new_counts, 0) - new_counts  # [R, 1]: where each row's tokens start among the N
        steps = np.arange(_round_up(int(new_counts.max()), _QUERY_COLUMNS))  # [W]
        columns = np.arange(_round_up(int((old_counts + new_counts).max()), _KEY_COLUMNS))  # [T]

        # A short row is padded by repeating its last token.
        queries = first_new + np.minimum(steps, new_counts - 1)  # [R, W]
        keys = self.size + first_new + np.minimum(columns - old_counts, new_counts - 1)  # [R, T]
        keys[columns < old_counts] = [node for extension in extensions for node in extension.nodes]
        positions = old_counts + steps  # [R, W]
        is_real = steps < new_counts  # [R, W]
        return NodePlan(
            tokens=np.array([token for extension in extensions for token in extension.tokens]),
            positions=positions[is_real],
            owners=np.array([extension.owner for extension in extensions]),
            queries=queries,
            keys=keys,
            cells=np.flatnonzero(is_real),
        )

    def _log_probabilities(self, predictions: Sequence[Predictions], block: slice, margins: Tensor | None) -> Tensor:
        if len(predictions) == 1:
            return predictions[0].log_probabilities(block, self.temperature, margins)
        # A token that one model rules out may be another's best, so an ensemble needs all values.
        return _ensemble_mean([member.log_probabilities(block, self.temperature, None) for member in predictions])


class PlainStepper:
    """`Stepper` for any fairseq model. It has no cache, and runs the model's own decoder over each whole path."""

    def __init__(
        self,
        models: Sequence[FairseqEncoderDecoderModel],
        sources: Tensor,
        pad: int,
        select: Selector,
        temperature: float = 1.0,
    ) -> None:
        self.models = models
        self.pad = pad
        self.select = select
        self.temperature = temperature
        self.device = sources.device
        self._tokens: list[int] = []  # of each node
        lengths = (sources != pad).sum(1)
        self._encoder_outs = [model.encoder(sources, src_lengths=lengths) for model in models]

    @property
    def size(self) -> int:
        """The number of nodes so far."""
        return len(self._tokens)

    def extend(self, extensions: Sequence[Extension], wanted: np.ndarray) -> NextTokens:
        """As `Stepper.extend`."""
        for extension in extensions:
            self._tokens += extension.tokens
        starts = range(0, len(extensions), _PLAIN_PATHS)
        blocks = (self._log_probabilities(extensions[start : start + _PLAIN_PATHS]) for start in starts)
        return self.select(blocks, torch.from_numpy(wanted).to(self.device))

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
