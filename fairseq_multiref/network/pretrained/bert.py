"""Hugging Face BERT, RoBERTa and XLM-R weights, as a checkpoint of `anchored_bert` with a new decoder."""

import logging
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
import transformers
from torch import Tensor

from ..anchored.model import ARCH, AnchoredBert
from ..vocabulary import Vocabulary
from .hub import ACTIVATIONS, load_weights, refuse_faults, renumbered, save_imported
from .hub_tokenizer import import_bert_tokenizer

logger = logging.getLogger(__name__)

# The modules of one layer: fairseq's names, and transformers'.
_LAYER = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "self_attn_layer_norm": "attention.output.LayerNorm",
    "fc1": "intermediate.dense",
    "fc2": "output.dense",
    "final_layer_norm": "output.LayerNorm",
}
_HEADS = ("cls.", "lm_head.")  # where BERT and RoBERTa keep their masked-language-model head
_FIRST_POSITION = 2  # the row of fairseq's table for a sentence's first token


def _load(name: str) -> Any:
    model, missing = load_weights(name, transformers.AutoModelForMaskedLM)
    config, lacking = model.config, [key for key in missing if not key.startswith(_HEADS)]
    positions = getattr(config, "position_embedding_type", "absolute")
    tied = torch.equal(model.get_input_embeddings().weight, model.get_output_embeddings().weight)
    faults = {
        f"it lacks {len(lacking)} weights ({', '.join(lacking[:2])})": lacking,
        "its embeddings are not tied to its output layer": not tied,
        f"its positions are {positions}": positions != "absolute",
        f"its activation is {config.hidden_act}": config.hidden_act not in ACTIVATIONS,
    }
    refuse_faults(f"--arch {ARCH} can't hold {name}", faults)
    if any("dense" in key for key in missing):
        logger.warning(f"{name} has no masked-language-model head, so it will need more training to write new words")
    return model


def _positions(model: Any) -> Tensor:
    """An embedding for each position from the first. All tokens are of type 0, so that embedding is added here."""
    embeddings, config = model.base_model.embeddings, model.config
    first = 0 if config.model_type == "bert" else config.pad_token_id + 1
    return embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]


def _settings(model: Any) -> Namespace:
    config = model.config
    return Namespace(
        _name=ARCH,
        arch=ARCH,
        task="multiref",
        encoder_layers=config.num_hidden_layers,
        encoder_embed_dim=config.hidden_size,
        encoder_ffn_embed_dim=config.intermediate_size,
        encoder_attention_heads=config.num_attention_heads,
        decoder_ffn_embed_dim=2 * config.hidden_size,
        activation_fn=ACTIVATIONS[config.hidden_act],
        layer_norm_eps=config.layer_norm_eps,
        max_source_positions=len(_positions(model)),
    )


def _copy_weights(theirs: Any, ours: AnchoredBert, rows: list[int]) -> None:
    encoder, head, body = ours.encoder, ours.decoder.head, theirs.base_model
    if theirs.config.model_type == "bert":
        dense, layer_norm = theirs.cls.predictions.transform.dense, theirs.cls.predictions.transform.LayerNorm
    else:
        dense, layer_norm = theirs.lm_head.dense, theirs.lm_head.layer_norm
    pairs = [
        (encoder.layernorm_embedding, body.embeddings.LayerNorm),
        (head.dense, dense),
        (head.layer_norm, layer_norm),
    ]
    for our_layer, their_layer in zip(encoder.layers, body.encoder.layer, strict=True):
        pairs += [
            (our_layer.get_submodule(our_name), their_layer.get_submodule(their_name))
            for our_name, their_name in _LAYER.items()
        ]
    for our_module, their_module in pairs:
        our_module.load_state_dict(their_module.state_dict())
    size, output = encoder.embed_tokens.num_embeddings, theirs.get_output_embeddings()
    encoder.embed_tokens.weight.copy_(renumbered(output.weight, rows, size))
    head.projection.bias.copy_(renumbered(output.bias, rows, size))
    encoder.embed_positions.weight[_FIRST_POSITION:] = _positions(theirs)


@torch.no_grad()
def import_bert(name: str, folder: Path, texts: Iterable[str], path: Path) -> Vocabulary:
    """As `import_bart`, for an encoder. The checkpoint also has a new, untrained decoder."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # the same new weights at each import
        theirs = _load(name)
        tokenizer, rows = import_bert_tokenizer(folder, theirs.config, texts)
        vocabulary, settings = Vocabulary.of(tokenizer, bos=True), _settings(theirs)
        ours = AnchoredBert.build_model(settings, SimpleNamespace(vocabulary=vocabulary))
    _copy_weights(theirs, ours, rows)
    save_imported(name, vars(settings), ours.state_dict(), vocabulary, len(rows), path)
    return vocabulary
