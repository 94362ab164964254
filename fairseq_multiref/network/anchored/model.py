"""The anchored_bert model: its options, and how it is put together. `models/` registers it with fairseq."""

from argparse import ArgumentParser, Namespace
from copy import deepcopy
from typing import Any, NamedTuple, Self

from fairseq.models import FairseqEncoderDecoderModel
from fairseq.models.transformer import TransformerConfig
from torch import Tensor

from ...errors import InputError
from ..tree.decoder import TreeModel
from ..tree.layers import Linear, Sources, encode
from .decoder import AnchoredDecoder, AnchoredTree
from .encoder import BertEncoder
from .output import LanguageModelHead

ARCH = "anchored_bert"


class _Option(NamedTuple):
    default: int | float | str
    help: str


# The sizes are bert-base's. A starting checkpoint's own sizes take their place.
_OPTIONS = {
    "encoder_layers": _Option(12, "layers of the encoder"),
    "encoder_embed_dim": _Option(768, "width of the encoder and the decoder"),
    "encoder_ffn_embed_dim": _Option(3072, "width of the encoder's feed-forward blocks"),
    "encoder_attention_heads": _Option(12, "attention heads of the encoder and the decoder"),
    "decoder_layers": _Option(2, "layers of the decoder"),
    "decoder_ffn_embed_dim": _Option(1536, "width of the decoder's feed-forward blocks"),
    "activation_fn": _Option("gelu", "activation function"),
    "layer_norm_eps": _Option(1e-12, "epsilon of the encoder's layer norms"),
    "dropout": _Option(0.1, "dropout of each block's output"),
    "attention_dropout": _Option(0.0, "dropout of attention weights"),
    "activation_dropout": _Option(0.0, "dropout inside feed-forward blocks"),
    "freeze_layers": _Option(0, "from 1 up: don't train the embeddings and this many of the lowest encoder layers"),
}


def set_defaults(args: Namespace) -> None:
    """Give `args` the default of each model setting that it lacks."""
    defaults = {name: option.default for name, option in _OPTIONS.items()}
    defaults |= {"max_source_positions": 512, "max_target_positions": 1024, "encoder_learned_pos": True}
    for name, default in defaults.items():
        setattr(args, name, getattr(args, name, default))


def _transformer_config(args: Namespace) -> TransformerConfig:
    """The settings from which fairseq builds the stock layers."""
    cfg = deepcopy(TransformerConfig())  # these objects share their nested defaults
    for name in ("activation_fn", "dropout", "attention_dropout", "activation_dropout"):
        setattr(cfg, name, getattr(args, name))
    cfg.max_source_positions = args.max_source_positions
    cfg.max_target_positions = args.max_target_positions
    for side in (cfg.encoder, cfg.decoder):
        side.embed_dim = args.encoder_embed_dim
        side.attention_heads = args.encoder_attention_heads

    # BERT's embeddings are unscaled, have learnt positions, and are followed by a layer norm.
    cfg.no_scale_embedding = True
    cfg.layernorm_embedding = True
    cfg.encoder.learned_pos = True
    cfg.encoder.layers = args.encoder_layers
    cfg.encoder.ffn_embed_dim = args.encoder_ffn_embed_dim

    cfg.decoder.normalize_before = True  # only a pre-norm layer can start as the identity
    cfg.decoder.layers = args.decoder_layers
    cfg.decoder.ffn_embed_dim = args.decoder_ffn_embed_dim
    return cfg


class AnchoredBert(FairseqEncoderDecoderModel, TreeModel):
    """A BERT, RoBERTa or XLM-R encoder under an anchored decoder."""

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        """Add the model's options to fairseq-train's parser."""
        for name, (default, text) in _OPTIONS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), help=f"{text} (default {default})")

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> Self:
        """Build a model with new weights from the settings `args`. `task` is any object with a `vocabulary`."""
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

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor, prev_output_tokens: Tensor, **encoder_inputs: Any
    ) -> tuple[Tensor, None]:
        """fairseq's interface: the log-probabilities [batch, target length, vocabulary] of each next token."""
        return self.decoder(prev_output_tokens, self.encoder(src_tokens, **encoder_inputs))

    def tree_decoder(self, sources: Sources, linear: Linear, cached: bool) -> AnchoredTree:
        return AnchoredTree(self.decoder, encode(self.encoder, sources, linear), linear, cached)
