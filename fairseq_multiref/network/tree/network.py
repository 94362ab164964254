"""fairseq's stock Transformer and BART as a tree decoder, and the way to any model's tree decoder."""

from dataclasses import dataclass

import numpy as np
import torch
from fairseq.models import BaseFairseqModel
from fairseq.models.bart import BARTModel
from fairseq.models.transformer import TransformerDecoderBase, TransformerModel, TransformerModelBase
from torch import Tensor, nn

from .decoder import Predictions, TreeDecoder, TreeModel
from .layers import Linear, Sources, embed, encode
from .nodes import Nodes
from .trainable import Trainable
from .transfer import upload

# Options that add something to the stock layers, which the tree decoder doesn't have.
_UNSUPPORTED_OPTIONS = [
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "base_layers",
    "checkpoint_activations",
    "cross_self_attention",
    "no_cross_attention",
    "quant_noise_pq",
    "quant_noise_scalar",
    "scale_attn",
    "scale_fc",
    "scale_heads",
    "scale_resids",
]


def is_supported(model: BaseFairseqModel) -> bool:
    """Whether the model can run as a tree decoder."""
    if isinstance(model, TreeModel):
        return True
    if type(model) not in (BARTModel, TransformerModel, TransformerModelBase):
        return False
    cfg, decoder = model.cfg, model.decoder
    if any(getattr(cfg, name, None) for name in _UNSUPPORTED_OPTIONS):
        return False
    if decoder.project_in_dim is not None or decoder.project_out_dim is not None:
        return False
    return not any(side.layerdrop or side.xformers_att_config for side in (cfg.encoder, cfg.decoder))


def tree_decoder(model: BaseFairseqModel, sources: Sources, linear: Linear, cached: bool = False) -> TreeDecoder:
    """Encode the `sources` with a supported model, and return its decoder over them.

    `linear` runs the encoder's linear layers. A decoder that will be extended more than once must be `cached`.
    """
    if isinstance(model, TreeModel):
        return model.tree_decoder(sources, linear, cached)
    sparse = _takes_sparse_gradient(model.encoder.embed_tokens, model.decoder)
    encoded = encode(model.encoder, sources, linear, sparse)
    return _StockDecoder(model.decoder, encoded, linear, cached)


def _takes_sparse_gradient(table: nn.Embedding, decoder: TransformerDecoderBase) -> bool:
    """A table that is tied to the output layer gets a dense gradient there, to which a sparse one is added cheaply."""
    return table.weight is decoder.output_projection.weight and table.weight.is_cpu


@dataclass
class _Softmax:
    """The `Predictions` of a stock decoder: its output layer, over the nodes' `features` [N, D]."""

    features: Tensor
    output_projection: nn.Linear
    linear: Linear

    def log_probabilities(self, nodes: slice, temperature: float, margins: Tensor | None) -> Tensor:
        logits = self.linear(self.features[nodes] / temperature, self.output_projection).float()
        return torch.log_softmax(logits, 1, out=logits)

    def of_targets(self, nodes: np.ndarray, targets: np.ndarray, with_totals: bool) -> tuple[Tensor, Tensor]:
        assert isinstance(self.linear, Trainable)
        on_device = upload(self.features.device, nodes, targets)
        return self.linear.log_probabilities(self.features, self.output_projection, *on_device)


class _StockDecoder(TreeDecoder):
    """The tree decoder of fairseq's Transformer and BART."""

    def extend(self, nodes: Nodes, linear: Linear) -> Predictions:
        decoder = self.decoder
        sparse = _takes_sparse_gradient(decoder.embed_tokens, decoder)
        x = embed(decoder, nodes.tokens, nodes.positions, nodes.plan.positions.max() + 1, sparse)
        x = self.run_layers(x, nodes, linear)
        if decoder.layer_norm is not None:
            x = decoder.layer_norm(x)
        return _Softmax(x, decoder.output_projection, linear)
