"""`--arch anchored_bert`: its options, and how it is put together."""

from argparse import ArgumentParser, Namespace
from copy import deepcopy
from typing import Any, Self

from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture
from fairseq.models.transformer import TransformerConfig
from torch import Tensor

from ..errors import InputError
from ..network.anchored.decoder import AnchoredDecoder, AnchoredTree
from ..network.anchored.encoder import BertEncoder
from ..network.anchored.output import LanguageModelHead
from ..network.tree.decoder import TreeModel
from ..network.tree.layers import Linear, encode

ARCH = "anchored_bert"

# Each option's default and help. The sizes are bert-base's; a starting checkpoint's own take their place.
_OPTIONS: dict[str, tuple[Any, str]] = {
    "encoder_layers": (12, "layers of the encoder"),
    "encoder_embed_dim": (768, "width of the encoder and the decoder"),
    "encoder_ffn_embed_dim": (3072, "width of the encoder's feed-forward blocks"),
    "encoder_attention_heads": (12, "attention heads of the encoder and the decoder"),
    "decoder_layers": (2, "layers of the decoder"),
    "decoder_ffn_embed_dim": (1536, "width of the decoder's feed-forward blocks"),
    "activation_fn": ("gelu", "activation function"),
    "layer_norm_eps": (1e-12, "epsilon of the encoder's layer norms"),
    "dropout": (0.1, "dropout of each block's output"),
    "attention_dropout": (0.0, "dropout of attention weights"),
    "activation_dropout": (0.0, "dropout inside feed-forward blocks"),
    "freeze_layers": (0, "from 1 up: don't train the embeddings and this many of the lowest encoder layers"),
}


def _transformer_config(args: Any) -> TransformerConfig:
    """The settings from which fairseq builds the stock layers."""
    cfg = deepcopy(TransformerConfig())  # these objects share their nested defaults
    for name in ("activation_fn", "dropout", "attention_dropout", "activation_dropout"):
        setattr(cfg, name, getattr(args, name))
    cfg.max_source_positions, cfg.max_target_positions = args.max_source_positions, args.max_target_positions
    cfg.no_scale_embedding = cfg.layernorm_embedding = cfg.encoder.learned_pos = cfg.decoder.normalize_before = True
    cfg.encoder.layers, cfg.encoder.ffn_embed_dim = args.encoder_layers, args.encoder_ffn_embed_dim
    cfg.decoder.layers, cfg.decoder.ffn_embed_dim = args.decoder_layers, args.decoder_ffn_embed_dim
    for side in (cfg.encoder, cfg.decoder):
        side.embed_dim, side.attention_heads = args.encoder_embed_dim, args.encoder_attention_heads
    return cfg


@register_model(ARCH)
class AnchoredBert(FairseqEncoderDecoderModel, TreeModel):
    """A BERT, RoBERTa or XLM-R encoder under an anchored decoder."""

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        for name, (default, text) in _OPTIONS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), help=f"{text} (default {default})")

    @classmethod
    def build_model(cls, args: Any, task: Any) -> Self:
        set_defaults(args)
        if not hasattr(task, "vocabulary"):
            raise InputError(f"--arch {ARCH} needs the multiref task; leave --task out")
        dictionary = task.vocabulary.source
        if dictionary.symbols != task.vocabulary.target.symbols:
            raise InputError(f"--arch {ARCH} copies source tokens, so both sides need one dictionary")
        if not 0 <= args.freeze_layers <= args.encoder_layers:
            raise InputError(f"--freeze-layers must be from 0 to the encoder's {args.encoder_layers} layers")
        cfg = _transformer_config(args)
        encoder = BertEncoder(cfg, dictionary, args.layer_norm_eps)
        head = LanguageModelHead(encoder.embed_tokens, args.activation_fn, args.layer_norm_eps)
        if args.freeze_layers:
            encoder.freeze(args.freeze_layers)
        return cls(encoder, AnchoredDecoder(cfg, dictionary, head, task.vocabulary.level_ids))

    def forward(self, src_tokens: Tensor, src_lengths: Tensor, prev_output_tokens: Tensor, **named: Any) -> Any:
        return self.decoder(prev_output_tokens, self.encoder(src_tokens, **named))

    def tree_decoder(self, inputs: dict[str, Any], linear: Linear, cached: bool) -> AnchoredTree:
        encoded = encode(self.encoder, inputs["src_tokens"], linear, dropped=inputs.get("src_dropped"))
        return AnchoredTree(self.decoder, encoded, linear, cached)


@register_model_architecture(ARCH, ARCH)
def set_defaults(args: Namespace) -> None:
    defaults = {name: default for name, (default, _) in _OPTIONS.items()}
    defaults |= {"max_source_positions": 512, "max_target_positions": 1024, "encoder_learned_pos": True}
    for name, default in defaults.items():
        setattr(args, name, getattr(args, name, default))
