"""Hugging Face BART weights, as a checkpoint of fairseq's stock `bart` model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers

from ..vocabulary import Vocabulary
from .architecture import bart_settings
from .hub import ACTIVATIONS, load_weights, refuse_faults, renumbered, save_imported
from .hub_tokenizer import import_bart_tokenizer

_EMBEDDINGS = ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "decoder.output_projection.weight"]


def load_bart(name: str) -> Any:
    """The transformers model `name`. Raises InputError if fairseq's `bart` can't hold it."""
    model, missing = load_weights(name, transformers.BartForConditionalGeneration)
    config, missing = model.config, [key for key in missing if key != "final_logits_bias"]
    faults = {
        f"it lacks {len(missing)} weights ({', '.join(missing[:2])})": missing,
        "its final_logits_bias is not zero": model.final_logits_bias.any(),
        "its embeddings are not tied": not torch.equal(model.lm_head.weight, model.model.encoder.embed_tokens.weight),
        "its decoder doesn't start with the end token": config.decoder_start_token_id != config.eos_token_id,
        f"its activation is {config.activation_function}": config.activation_function not in ACTIVATIONS,
    }
    refuse_faults(f"fairseq's bart can't hold {name}", faults)
    return model


def fairseq_settings(config: Any) -> dict[str, Any]:
    """The options of fairseq's `bart` for transformers' `config`."""
    sizes = {
        "max_source_positions": config.max_position_embeddings,
        "max_target_positions": config.max_position_embeddings,
        "activation_fn": ACTIVATIONS[config.activation_function],
        "no_scale_embedding": not config.scale_embedding,
    }
    for side in ("encoder", "decoder"):
        sizes[f"{side}_embed_dim"] = config.d_model
        sizes[f"{side}_ffn_embed_dim"] = getattr(config, f"{side}_ffn_dim")
        sizes[f"{side}_layers"] = getattr(config, f"{side}_layers")
        sizes[f"{side}_attention_heads"] = getattr(config, f"{side}_attention_heads")
    return bart_settings(sizes)


def fairseq_weights(model: Any, rows: list[int], size: int) -> dict[str, torch.Tensor]:
    """The weights of transformers' `model` for fairseq's `bart`, with the embeddings as `renumbered` orders them.

    Nothing else changes: the names agree, and both libraries start positions at row 2.
    """
    weights = {key: value for key, value in model.model.state_dict().items() if key != "shared.weight"}
    versions = {f"{side}.version": torch.tensor([3.0]) for side in ("encoder", "decoder")}
    return weights | versions | dict.fromkeys(_EMBEDDINGS, renumbered(model.lm_head.weight, rows, size))


def import_bart(name: str, folder: Path, texts: Iterable[str], path: Path) -> Vocabulary:
    """Write the BART `name`, whose tokenizer is in `folder`, to the checkpoint `path`, and give its vocabulary.

    The vocabulary gains the characters of `texts` that it lacks.
    """
    model = load_bart(name)
    tokenizer, rows = import_bart_tokenizer(folder, model.config, texts)
    vocabulary = Vocabulary.of(tokenizer, bos=True)
    weights = fairseq_weights(model, rows, len(tokenizer.symbols))
    save_imported(name, fairseq_settings(model.config), weights, vocabulary, len(rows), path)
    return vocabulary
