"""A checkpoint in the forms that other programs load."""

import json
import shutil
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, cast

import torch
import transformers
from fairseq.dataclass import configs
from fairseq.models.bart import BARTModel
from omegaconf import OmegaConf

from ...errors import InputError
from ..checkpoints import Checkpoint, fresh_checkpoint, model_settings
from ..loading import LoadedModel
from ..locations import SLIM_CHECKPOINT
from ..tree.network import is_supported
from ..vocabulary import Vocabulary
from .corrector import EXPORT_NOTES
from .export_tokenizer import export_tokenizer
from .hub import ACTIVATIONS, quiet_transformers, refuse_faults

# A model's stored settings are the whole training command. The strings in these parts are a run's paths and names.
_OF_THE_RUN = [configs.CommonConfig, configs.CheckpointConfig, configs.DatasetConfig, configs.DistributedTrainingConfig]


def at_level(loaded: LoadedModel, level: int | None) -> LoadedModel:
    """The model with `level` as its default, in place of any tuned level or reranker. For None, with its own."""
    model, vocabulary, metadata = loaded
    if level is not None:
        vocabulary.check_level(level)
        metadata = replace(metadata, tuned=replace(metadata.tuned, edit_level=None, rerank=None))
    vocabulary = replace(vocabulary)
    vocabulary.default_level = level or metadata.tuned.edit_level
    return LoadedModel(model, vocabulary, metadata)


def _public_settings(state: Checkpoint) -> dict[str, Any]:
    """The model's settings, without the paths and names of the run that trained it."""
    of_the_run = {field.name for group in _OF_THE_RUN for field in fields(group)}
    of_the_run |= set(state["cfg"].get("task") or ())
    of_the_run -= {"_name"}
    settings = model_settings(state)
    return {key: value for key, value in settings.items() if not (key in of_the_run and isinstance(value, str))}


def write_fairseq(loaded: LoadedModel, state: Checkpoint, folder: Path) -> None:
    """Write the model into `folder` as stock fairseq saves a translation model, without the optimizer's state.

    With the dictionaries, the folder stands in for a data-bin. `state` is the checkpoint that the model came from.
    """
    model, vocabulary, metadata = loaded
    settings = _public_settings(state)
    languages = {"source_lang": "src", "target_lang": "tgt"}
    max_source_positions, max_target_positions = model.max_positions()
    limits = {"max_source_positions": max_source_positions, "max_target_positions": max_target_positions}

    cfg = cast(dict, OmegaConf.to_container(OmegaConf.structured(configs.FairseqConfig), enum_to_str=True))
    cfg["model"] = Namespace(**settings | languages | {"arch": settings["_name"], "task": "translation"})
    cfg["task"] = {"_name": "translation", "data": "."} | languages | limits
    checkpoint = fresh_checkpoint(cfg, model.state_dict(), vocabulary.task_state | metadata.task_state)
    torch.save(checkpoint, folder / SLIM_CHECKPOINT)
    vocabulary.save(folder)


def _bart_config(model: Any, vocabulary: Vocabulary) -> Any:
    if not isinstance(model, BARTModel):
        raise InputError("--huggingface needs a bart_base or bart_large model; --fairseq takes any")
    cfg, positions = model.cfg, model.max_positions()
    activations = {ours: theirs for theirs, ours in ACTIVATIONS.items()}
    faults = {
        "its layers have additions to the stock ones": not is_supported(model),
        "it normalizes before each block": cfg.encoder.normalize_before or cfg.decoder.normalize_before,
        "its positions are not learnt": not (cfg.encoder.learned_pos and cfg.decoder.learned_pos),
        "its source and target limits differ": positions[0] != positions[1],
        "its embeddings are not normalized": not cfg.layernorm_embedding,
        "its embeddings are not tied": not cfg.share_all_embeddings,
        f"its activation is {cfg.activation_fn}": str(cfg.activation_fn) not in activations,
    }
    refuse_faults("transformers' BART can't hold the model", faults)
    sizes: dict[str, int] = {}
    for name, side in (("encoder", cfg.encoder), ("decoder", cfg.decoder)):
        sizes |= {f"{name}_layers": side.layers, f"{name}_attention_heads": side.attention_heads}
        sizes[f"{name}_ffn_dim"] = side.ffn_embed_dim
    return transformers.BartConfig(
        vocab_size=len(vocabulary.target),
        d_model=cfg.encoder.embed_dim,
        max_position_embeddings=positions[0],
        activation_function=activations[str(cfg.activation_fn)],
        scale_embedding=not cfg.no_scale_embedding,
        normalize_before=False,  # CTranslate2 reads this
        **sizes,
    )


def write_huggingface(loaded: LoadedModel, folder: Path) -> None:
    """Write a BART into `folder` for transformers. The ids stay fairseq's, whose special ones are BartConfig's too."""
    model, vocabulary, metadata = loaded
    config, target = _bart_config(model, vocabulary), vocabulary.target
    weights = {f"model.{key}": value for key, value in model.state_dict().items() if not key.endswith(".version")}
    table = weights.pop("model.decoder.output_projection.weight")
    weights |= {"model.shared.weight": table, "lm_head.weight": table, "final_logits_bias": torch.zeros(1, len(table))}
    with torch.device("meta"):
        theirs = transformers.BartForConditionalGeneration(config)
    theirs.load_state_dict(weights, assign=True)
    theirs.tie_weights()
    # BART's usual settings are a summarizer's. A correction repeats its source's n-grams, and has no minimum length.
    theirs.generation_config = transformers.GenerationConfig(
        bos_token_id=target.bos(),
        pad_token_id=target.pad(),
        eos_token_id=target.eos(),
        decoder_start_token_id=target.eos(),
        forced_bos_token_id=target.bos() if vocabulary.bos else None,
        forced_eos_token_id=target.eos(),
        suppress_tokens=[target.pad(), *vocabulary.level_ids],
        max_length=config.max_position_embeddings,
        num_beams=5,
    )
    with quiet_transformers():
        theirs.save_pretrained(folder)
    shutil.copymode(folder / "config.json", folder / "model.safetensors")  # which is made for its owner alone
    export_tokenizer(vocabulary, config.max_position_embeddings).save_pretrained(folder)
    (folder / EXPORT_NOTES).write_text(json.dumps(vocabulary.task_state | metadata.task_state), encoding="utf-8")
