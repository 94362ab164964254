"""fairseq's stock Transformer and BART as a tree decoder, and the way to any model's tree decoder."""

from dataclasses import dataclass
from typing import Any

from fairseq.models.bart import BARTModel
from fairseq.models.transformer import TransformerModel, TransformerModelBase
from torch import Tensor

from .decoder import Nodes, Predictions, TreeDecoder, TreeModel
from .layers import Linear, embed, encode

# Options that add something to the stock layers.
_EXTRAS = [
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


def is_supported(model: Any) -> bool:
    """Whether the model can run as a tree decoder."""
    if isinstance(model, TreeModel):
        return True
    if type(model) not in (BARTModel, TransformerModel, TransformerModelBase):
        return False
    cfg, decoder = model.cfg, model.decoder
    extras = [getattr(cfg, name, None) for name in _EXTRAS] + [decoder.project_in_dim, decoder.project_out_dim]
    extras += [side.layerdrop or side.xformers_att_config for side in (cfg.encoder, cfg.decoder)]
    return not any(extras)


def tree_decoder(model: Any, inputs: dict[str, Any], linear: Linear, cached: bool = False) -> TreeDecoder:
    """Encode a batch's `net_input` with a supported model, and return its decoder over that."""
    if isinstance(model, TreeModel):
        return model.tree_decoder(inputs, linear, cached)
    encoded = encode(model.encoder, inputs["src_tokens"], linear, sparse=_is_tied(model.encoder, model.decoder))
    return _StockDecoder(model.decoder, encoded, linear, cached)


def _is_tied(side: Any, decoder: Any) -> bool:
    """A tied table gets a dense gradient from the output layer, to which a sparse one is added cheaply."""
    return side.embed_tokens.weight is decoder.output_projection.weight and not side.embed_tokens.weight.is_cuda


@dataclass
class _Softmax:
    features: Tensor
    output_projection: Any
    linear: Any  # a Trainable, in training

    def log_probabilities(self, nodes: slice, temperature: float, margins: Tensor | None) -> Tensor:
        return self.linear(self.features[nodes] / temperature, self.output_projection).float().log_softmax(1)

    def of_targets(self, nodes: Tensor, targets: Tensor, with_totals: bool) -> tuple[Tensor, Tensor]:
        return self.linear.log_probabilities(self.features, self.output_projection, nodes, targets)


class _StockDecoder(TreeDecoder):
    def extend(self, nodes: Nodes, linear: Linear) -> Predictions:
        decoder = self.decoder
        x = embed(decoder, nodes.tokens, nodes.positions, sparse=_is_tied(decoder, decoder))
        x = self.run_layers(x, nodes, linear)
        if decoder.layer_norm is not None:
            x = decoder.layer_norm(x)
        return _Softmax(x, decoder.output_projection, linear)
