"""BERT's encoder, which is fairseq's post-norm TransformerEncoder under another naming."""

from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models.transformer import Embedding, TransformerConfig, TransformerEncoderBase
from torch import Tensor, nn

from ..tree.layers import Encoded, Sources, encode, plain_linear


class EncoderOut(NamedTuple):
    """The encoder's output for fairseq's generator, whose rows are hypotheses. Reordering them copies no states."""

    encoded: Encoded
    owners: Tensor  # [R], the number of each row's source


class BertEncoder(TransformerEncoderBase):
    """BERT's encoder. `eps` is the epsilon of its layer norms."""

    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, eps: float) -> None:
        super().__init__(cfg, dictionary, Embedding(len(dictionary), cfg.encoder.embed_dim, dictionary.pad()))
        for module in self.modules():
            if isinstance(module, nn.LayerNorm):
                module.eps = eps

    def freeze(self, layers: int) -> None:
        """Stop training the embeddings and the lowest `layers` layers."""
        for module in (self.embed_tokens, self.embed_positions, self.layernorm_embedding, *self.layers[:layers]):
            module.requires_grad_(False)

    def forward(self, src_tokens: Tensor, src_dropped: Tensor | None = None, **unused: Any) -> EncoderOut:
        """Encode `src_tokens` [S, L]. It doesn't see those where `src_dropped` is true, but they can be copied."""
        owners = torch.arange(len(src_tokens), device=src_tokens.device)
        return EncoderOut(encode(self, Sources.read_back(src_tokens, src_dropped), plain_linear), owners)

    def reorder_encoder_out(self, encoder_out: EncoderOut, new_order: Tensor) -> EncoderOut:
        return EncoderOut(encoder_out.encoded, encoder_out.owners.index_select(0, new_order))
