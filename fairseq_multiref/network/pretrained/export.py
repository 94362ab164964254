"""A checkpoint in the forms that other programs load."""

import shutil
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any, cast

import torch
import transformers
from fairseq.dataclass import configs
from fairseq.models import ARCH_CONFIG_REGISTRY
from fairseq.models.bart import BARTModel
from omegaconf import OmegaConf

from ...errors import InputError
from ...tasks.config import MultirefTaskConfig
from ..checkpoints import fresh_checkpoint, model_settings
from ..direction import direction_state, is_reverse
from ..tree.network import is_supported
from ..vocabulary import Vocabulary
from .export_tokenizer import export_tokenizer
from .hub import ACTIVATIONS, refuse_faults

# A model's stored settings are the whole training command. The strings in these parts are a run's paths and names.
_OF_THE_RUN = [configs.CommonConfig, configs.CheckpointConfig, configs.DatasetConfig, configs.DistributedTrainingConfig]


def write_fairseq(model: Any, state: dict[str, Any], vocabulary: Vocabulary, folder: Path) -> None:
    """As stock fairseq saves a translation model. With the dictionaries, the folder stands in for a data-bin.

    `state` is the checkpoint that the model came from.
    """
    settings, task_state = model_settings(state), vocabulary.task_state | direction_state(is_reverse(state))
    private = {field.name for group in (*_OF_THE_RUN, MultirefTaskConfig) for field in fields(group)} - {"_name"}
    kept = {key: value for key, value in settings.items() if not (key in private and isinstance(value, str))}
    languages = {"source_lang": "src", "target_lang": "tgt"}
    limits = dict(zip(("max_source_positions", "max_target_positions"), model.max_positions(), strict=True))
    name = kept.get("_name")
    stock = (
        Namespace(**kept | languages | {"arch": name, "task": "translation"}) if name in ARCH_CONFIG_REGISTRY else kept
    )
    cfg = cast(dict, OmegaConf.to_container(OmegaConf.structured(configs.FairseqConfig), enum_to_str=True))
    cfg |= {"model": stock, "task": {"_name": "translation", "data": "."} | languages | limits}
    torch.save(fresh_checkpoint(cfg, model.state_dict(), task_state), folder / "model.pt")
    vocabulary.save(folder)


def _config(model: Any, vocabulary: Vocabulary) -> Any:
    if not isinstance(model, BARTModel):
        raise InputError("--huggingface needs a bart_base or bart_large model; --fairseq takes any")
    cfg, activations = model.cfg, {ours: theirs for theirs, ours in ACTIVATIONS.items()}
    sides, positions = {"encoder": cfg.encoder, "decoder": cfg.decoder}, model.max_positions()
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
    for name, side in sides.items():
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


def write_huggingface(model: Any, vocabulary: Vocabulary, folder: Path) -> None:
    """The ids stay fairseq's, whose special tokens are BartConfig's defaults."""
    config, target = _config(model, vocabulary), vocabulary.target
    weights = {f"model.{key}": value for key, value in model.state_dict().items() if not key.endswith(".version")}
    table = weights.pop("model.decoder.output_projection.weight")
    weights |= {"model.shared.weight": table, "lm_head.weight": table, "final_logits_bias": torch.zeros(1, len(table))}
    with torch.device("meta"):
        theirs = transformers.BartForConditionalGeneration(config)
    theirs.load_state_dict(weights, assign=True)
    theirs.tie_weights()
    # Nothing of a summarizer's: a correction repeats its source's n-grams, and has no least length.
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
    transformers.logging.disable_progress_bar()
    theirs.save_pretrained(folder)
    shutil.copymode(folder / "config.json", folder / "model.safetensors")  # which is made for its owner alone
    export_tokenizer(vocabulary, config.max_position_embeddings).save_pretrained(folder)
