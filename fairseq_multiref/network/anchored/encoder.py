"""BERT's encoder, which is fairseq's post-norm TransformerEncoder under another naming."""

from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models.transformer import Embedding, TransformerConfig, TransformerEncoderBase
from torch import Tensor, nn

from ..tree.layers import Encoded, encode, plain_linear


class BertEncoder(TransformerEncoderBase):
    """Its output is the encoded sources, and the source of each of the decoder's rows. Reordering copies no state."""

    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, eps: float) -> None:
        super().__init__(cfg, dictionary, Embedding(len(dictionary), cfg.encoder.embed_dim, dictionary.pad()))
        for module in self.modules():
            if isinstance(module, nn.LayerNorm):
                module.eps = eps

    def freeze(self, layers: int) -> None:
        """Stop training the embeddings and the lowest `layers` layers."""
        for module in (self.embed_tokens, self.embed_positions, self.layernorm_embedding, *self.layers[:layers]):
            module.requires_grad_(False)

    def forward(self, src_tokens: Tensor, src_dropped: Tensor | None = None, **unused: Any) -> tuple[Encoded, Tensor]:
        """Where `src_dropped` is true, the encoder doesn't see a token, though the decoder can still copy it."""
        owners = torch.arange(len(src_tokens), device=src_tokens.device)
        return encode(self, src_tokens, plain_linear, dropped=src_dropped), owners

    def reorder_encoder_out(self, encoder_out: tuple[Encoded, Tensor], new_order: Tensor) -> tuple[Encoded, Tensor]:
        encoded, owners = encoder_out
        return encoded, owners.index_select(0, new_order)
