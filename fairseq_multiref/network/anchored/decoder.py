"""The anchored decoder's weights, and its one forward pass, which is over a tree of tokens."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from fairseq.models.transformer import TransformerConfig
from fairseq.modules.transformer_layer import TransformerDecoderLayerBase
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from ...corpus.levels import MAX_LEVELS
from ..tree.decoder import TreeDecoder
from ..tree.layers import Encoded, Linear, plain_linear
from ..tree.nodes import NodePlan, Nodes, upload_nodes
from ..tree.transfer import upload
from .anchors import START, Anchor, AnchorMove, Follower
from .encoder import EncoderOut
from .output import REACH, CopyOrGenerate, LanguageModelHead, Pointer

NEW_WEIGHT_SCALE = 8.0  # how many times as fast the decoder's new weights learn as the pretrained ones


class _Scaled(nn.Module):
    """A weight that is stored at a fraction of its size, so that each of Adam's steps moves it further.

    New weights need a higher learning rate than pretrained ones, and fairseq has one rate for the whole model.
    """

    def forward(self, stored: Tensor) -> Tensor:
        return stored * NEW_WEIGHT_SCALE

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight / NEW_WEIGHT_SCALE


def _slopes(heads: int, device: torch.device | None = None) -> Tensor:
    """For each head, how fast its attention fades with distance: from very fast to hardly at all."""
    return 2 ** torch.linspace(1, -5, heads, device=device)


def _new_layer(cfg: TransformerConfig) -> TransformerDecoderLayerBase:
    """A stock layer that starts as the identity, with a learnt bias for attention to the source."""
    layer, heads = TransformerDecoderLayerBase(cfg), cfg.decoder.attention_heads
    for last in (layer.self_attn.out_proj, layer.encoder_attn.out_proj, layer.fc2):
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
    # Each head starts by looking at one offset from the anchor.
    offsets = torch.tensor([1, -1, 2, -2, 0, 3]).repeat(heads)[:heads]
    bias = -(torch.arange(-REACH, REACH + 1)[:, None] - offsets).abs() * _slopes(heads)  # [distances, heads]
    layer.distance_bias = nn.Embedding.from_pretrained(bias, freeze=False)
    return layer


@dataclass
class _IncrementalState:
    """What fairseq's generator keeps between steps."""

    tree: AnchoredTree
    paths: np.ndarray  # [R, T], the numbers of each hypothesis's nodes


class AnchoredDecoder(FairseqIncrementalDecoder):
    """The decoder's weights, behind fairseq's interface. `AnchoredTree` has the forward pass.

    `level_ids` are the tokens of the edit levels, which a source may hold but an output never does.
    """

    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, head: LanguageModelHead, level_ids: range):
        super().__init__(dictionary)
        size = cfg.decoder.embed_dim
        self.level_ids = level_ids
        self.heads = cfg.decoder.attention_heads
        self._max_positions = cfg.max_target_positions
        # The terms of a step's input, besides the encoder's state at the anchor.
        self.previous_norm = nn.LayerNorm(size)
        self.previous_proj = nn.Linear(size, size, bias=False)
        nn.init.normal_(self.previous_proj.weight, std=0.1 * size**-0.5)
        self.embed_moves = nn.Embedding.from_pretrained(torch.zeros(len(AnchorMove), size), freeze=False)
        self.embed_levels = nn.Embedding.from_pretrained(torch.zeros(1 + MAX_LEVELS, size), freeze=False)
        self.layers = nn.ModuleList(_new_layer(cfg) for _ in range(cfg.decoder.layers))
        self.pointer = Pointer(size)
        for module in list(self.modules()):
            for name, _ in list(module.named_parameters(recurse=False)):
                register_parametrization(module, name, _Scaled())
        self.head = head  # after the scaling, since it is pretrained

    def max_positions(self) -> int:
        return self._max_positions

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOut,
        incremental_state: dict[str, Any] | None = None,
        **unused: Any,
    ) -> tuple[Tensor, None]:
        """fairseq's interface: log-probabilities [R, T, vocabulary], or [R, 1, vocabulary] for an incremental step.

        Each row of `prev_output_tokens` [R, T] is a path of the tree that shares no new node with the others.
        """
        rows, length = prev_output_tokens.shape
        state = self.get_incremental_state(incremental_state, "tree")
        if state is None:
            tree = AnchoredTree(self, encoder_out.encoded, plain_linear, cached=incremental_state is not None)
            state = _IncrementalState(tree, paths=np.empty((rows, 0), np.int64))
            self.set_incremental_state(incremental_state, "tree", state)
        done = state.paths.shape[1]
        tokens = prev_output_tokens[:, done:].cpu().numpy()
        queries = np.arange(tokens.size).reshape(tokens.shape)
        state.paths = np.hstack([state.paths, state.tree.size + queries])

        positions = np.tile(np.arange(done, length), rows)
        owners = encoder_out.owners.cpu().numpy()
        plan = NodePlan(tokens.ravel(), positions, owners, queries, state.paths, cells=queries.ravel())
        nodes, _ = upload_nodes(plan, prev_output_tokens.device)
        predictions = state.tree.extend(nodes, plain_linear)
        return predictions.log_probabilities(slice(None)).unflatten(0, tokens.shape), None

    def reorder_incremental_state(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        state = self.get_incremental_state(incremental_state, "tree")
        if state is not None:
            state.paths = state.paths[new_order.cpu().numpy()]


class AnchoredTree(TreeDecoder):
    """The anchored decoder over a batch of encoded sources. Each node has an anchor."""

    def __init__(self, decoder: AnchoredDecoder, encoded: Encoded, linear: Linear, cached: bool) -> None:
        super().__init__(decoder, encoded, linear, cached)
        levels, pad = decoder.level_ids, decoder.dictionary.pad()
        tokens, on_host = encoded.sources.tokens, encoded.sources.on_host
        self._followers = [Follower(row[row != pad].tolist(), skipped=levels) for row in on_host]
        self._anchors: list[Anchor] = []  # of each node
        self._pointer_keys = linear(encoded.states, decoder.pointer.k_proj)
        self._first_columns = (on_host != pad).argmax(1)  # [S], where each source starts after its padding
        self._copyable = encoded.mask & (tokens < levels.start)  # [S, L]
        # Each source's edit level [S], or 0 if it has none. The levels are the dictionary's last tokens.
        self._levels = (tokens - levels.start + 1).clamp(min=0).amax(1)

    @property
    def size(self) -> int:
        """The number of nodes so far."""
        return len(self._anchors)

    def _add_anchors(self, plan: NodePlan, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each new node's anchor [N], as a column of the padded sources, and its last move [N]. `owners` is [N]."""
        first = self.size
        for token, parent, owner in np.column_stack([plan.tokens, plan.parents, owners]).tolist():
            self._anchors.append(START if parent < 0 else self._followers[owner].advance(self._anchors[parent], token))
        positions, moves = np.array([(anchor.position, anchor.move) for anchor in self._anchors[first:]]).T
        return self._first_columns[owners] + positions, moves

    def _self_bias(self, nodes: Nodes) -> Tensor:
        """[R, heads, W, T]: attention to the output fades with distance. The decoder has no position embeddings."""
        columns = torch.arange(nodes.layout.keys.shape[1], device=nodes.tokens.device)
        distances = nodes.layout.in_rows(nodes.positions)[:, None, :, None] - columns
        return -_slopes(self.decoder.heads, columns.device)[:, None, None] * distances

    def extend(self, nodes: Nodes, linear: Linear) -> CopyOrGenerate:
        decoder, encoded = self.decoder, self.encoded
        sources, plan = encoded.sources, nodes.plan
        host_owners = plan.owners[plan.paths]  # [N]
        host_anchors, host_moves = self._add_anchors(plan, host_owners)
        owners, anchors, moves = upload(nodes.tokens.device, host_owners, host_anchors, host_moves)
        columns = torch.arange(sources.tokens.shape[1], device=anchors.device)
        # [N, L]: each source position's distance from the anchor, as an index. The anchor's own is REACH.
        distances = (columns - anchors[:, None]).clamp(-REACH, REACH) + REACH

        # The input is the encoder's state at the anchor, plus the previous token, the last move and the edit level.
        previous = decoder.previous_norm(F.embedding(nodes.tokens, decoder.head.projection.weight))
        x = encoded.states.index_select(0, encoded.indices[owners, anchors]) + linear(previous, decoder.previous_proj)
        x = x + decoder.embed_moves(moves) + decoder.embed_levels(self._levels[owners])
        distance_rows = nodes.layout.in_rows(distances)
        source_biases = [layer.distance_bias(distance_rows).permute(0, 3, 1, 2) for layer in decoder.layers]
        x = self.run_layers(x, nodes, linear, self._self_bias(nodes), source_biases)

        layout, copyable = self.source_layout(nodes), self._copyable[owners]
        choices = decoder.pointer(x, self._pointer_keys, layout, distances, copyable, linear)
        return CopyOrGenerate(
            features=x,
            choices=choices,
            sources=sources.tokens[owners],
            anchor_tokens=sources.tokens[owners, anchors],
            host_anchor_tokens=sources.on_host[host_owners, host_anchors],
            head=decoder.head,
            linear=linear,
        )
