"""The output layer: one softmax over the source's positions and a choice to generate."""

from dataclasses import dataclass

import numpy as np
import torch
from fairseq import utils
from torch import Tensor, nn

from ..tree.attention import Layout
from ..tree.layers import Linear, activate
from ..tree.trainable import Trainable
from ..tree.transfer import upload

REACH = 12  # distances from the anchor are told apart up to this, on both sides
DISTANCES = 2 * REACH + 1
_POINTER_SIZE = 128
_TINY = 1e-30  # keeps the logarithm of a probability finite


def _at_least_fp32(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


class Pointer(nn.Module):
    """Chooses between copying each source token and generating.

    A source position's score has two terms: one for its content, as in attention, and one for its distance from the
    anchor.

    `edit_bias`, which decoding may set, is subtracted from the score of copying the token at the anchor.
    """

    edit_bias = 0.0

    def __init__(self, size: int) -> None:
        super().__init__()
        self.layer_norm = nn.LayerNorm(size)
        self.q_proj = nn.Linear(size, _POINTER_SIZE)
        self.k_proj = nn.Linear(size, _POINTER_SIZE, bias=False)
        self.by_distance = nn.Linear(size, DISTANCES + 1)  # the last score is for generating
        for weight in (self.q_proj.weight, self.q_proj.bias, self.by_distance.weight):
            nn.init.zeros_(weight)
        # The anchor starts with about 90%. Most of the rest is for generating, and for skipping a token or two.
        start = torch.full((DISTANCES + 1,), -9.0)
        start[REACH : REACH + 4] = torch.tensor([0.0, -4.0, -4.5, -6.0])
        start[-1] = -3.0
        self.by_distance.bias = nn.Parameter(start)

    def forward(
        self, features: Tensor, keys: Tensor, layout: Layout, distances: Tensor, copyable: Tensor, linear: Linear
    ) -> Tensor:
        """The probabilities [N, L + 1] of copying each source position, and last of generating.

        Args:
            features: [N, D], the decoder's output.
            keys: `k_proj` of the encoder's packed states.
            layout: which of the keys each node attends to.
            distances: [N, L], each source position's distance from the anchor, plus REACH.
            copyable: [N, L], false for the positions that can't be chosen.
            linear: runs the linear layers.
        """
        features = self.layer_norm(features)
        queries = layout.in_rows(linear(features, self.q_proj))
        keys = layout.keys_in_rows(keys)
        by_content = _at_least_fp32(layout.packed(queries @ keys.transpose(1, 2))) * _POINTER_SIZE**-0.5
        # This small product decides whether to edit at all, so it keeps the weights' own precision.
        with torch.autocast(features.device.type, enabled=False):
            by_distance = _at_least_fp32(self.by_distance(features))
        if self.edit_bias:
            by_content = by_content - self.edit_bias * (distances == REACH)
        copying = (by_content + by_distance.gather(1, distances)).masked_fill(~copyable, -torch.inf)
        return torch.cat([copying, by_distance[:, -1:]], 1).softmax(1)


class LanguageModelHead(nn.Module):
    """The encoder's pretrained masked-language-model head, tied to its embeddings."""

    def __init__(self, embeddings: nn.Embedding, activation: str, eps: float) -> None:
        super().__init__()
        tokens, size = embeddings.weight.shape
        self.dense = nn.Linear(size, size)
        self.layer_norm = nn.LayerNorm(size, eps)
        self.activation_fn = utils.get_activation_fn(activation)
        self.projection = nn.Linear(size, tokens, device="meta")  # both of its weights are replaced
        self.projection.weight = embeddings.weight
        self.projection.bias = nn.Parameter(torch.zeros(tokens))

    def forward(self, features: Tensor, linear: Linear) -> Tensor:
        """From features [N, D] to logits [N, vocabulary]."""
        x = activate(self.activation_fn, linear(features, self.dense))
        return linear(self.layer_norm(x.to(features.dtype)), self.projection)


@dataclass
class CopyOrGenerate:
    """The `Predictions` at N nodes. A token's probability is the sum of all the ways to write it.

    The token at the anchor can only be copied. So the head's best guess is always a change, from the first update on,
    and the head, which is the costly part, need not run where that token is the only one of interest.
    """

    features: Tensor  # [N, D]
    choices: Tensor  # [N, L + 1], from the pointer
    sources: Tensor  # [N, L], each node's source
    anchor_tokens: Tensor  # [N]
    host_anchor_tokens: np.ndarray  # the same
    head: LanguageModelHead
    linear: Linear

    def _log_probabilities(self, nodes: slice | Tensor, linear: Linear) -> Tensor:
        """The log-probabilities of all tokens at these nodes [nodes, vocabulary]."""
        logits = self.head(self.features[nodes], linear).scatter(1, self.anchor_tokens[nodes, None], -torch.inf)
        choices = self.choices[nodes]
        probabilities = logits.softmax(1, dtype=choices.dtype) * choices[:, -1:]
        return probabilities.scatter_add_(1, self.sources[nodes], choices[:, :-1]).add_(_TINY).log_()

    def _copy_probability(self, nodes: slice | Tensor, tokens: Tensor) -> Tensor:
        """At each of these nodes, the probability of copying its token, from wherever the source has it."""
        return (self.choices[nodes, :-1] * (self.sources[nodes] == tokens[:, None])).sum(1)

    def log_probabilities(self, nodes: slice, temperature: float = 1.0, margins: Tensor | None = None) -> Tensor:
        if temperature != 1:
            return (self._log_probabilities(nodes, self.linear) / temperature).log_softmax(1)
        if margins is None:
            return self._log_probabilities(nodes, self.linear)
        # Where all other tokens together are beyond the margin, each of them is, and the head need not run.
        anchor_tokens = self.anchor_tokens[nodes]
        copying = self._copy_probability(nodes, anchor_tokens).clamp(max=1)
        (doubtful,) = (copying.logit() <= margins[nodes]).nonzero(as_tuple=True)
        scores = copying.new_full((len(copying), self.head.projection.out_features), -torch.inf)
        scores.scatter_(1, anchor_tokens[:, None], copying.log()[:, None])
        if len(doubtful):
            scores[doubtful] = self._log_probabilities(nodes.start + doubtful, self.linear)
        return scores

    def of_targets(self, nodes: np.ndarray, targets: np.ndarray, with_totals: bool) -> tuple[Tensor, Tensor | None]:
        device = self.features.device
        if with_totals:
            scores = self._log_probabilities(slice(None), self.linear)
            return scores[tuple(upload(device, nodes, targets))], scores.sum(1)
        needs_head = targets != self.host_anchor_tokens[nodes]
        needs_head[0] = True  # each weight needs a gradient in each batch, when several processes train
        all_nodes, all_targets, edits, head_nodes, row_of_edit = upload(
            device, nodes, targets, np.flatnonzero(needs_head), *np.unique(nodes[needs_head], return_inverse=True)
        )
        # The head runs on these nodes only, so the `needed` nodes of `self.linear` don't apply to it.
        assert isinstance(self.linear, Trainable)
        scores = self._log_probabilities(head_nodes, Trainable(self.linear.dtype))
        copied = (self._copy_probability(all_nodes, all_targets) + _TINY).log()
        return copied.index_copy(0, edits, scores[row_of_edit, all_targets[edits]]), None
