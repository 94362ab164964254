"""Hugging Face BART weights, as a checkpoint of fairseq's stock `bart` model."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from ..checkpoints import fresh_checkpoint
from ..data.vocabulary import Vocabulary
from ..errors import InputError
from .architecture import bart_settings
from .hub_tokenizer import import_tokenizer

logger = logging.getLogger(__name__)

ACTIVATIONS = {"gelu": "gelu", "relu": "relu", "gelu_new": "gelu_accurate"}
_EMBEDDINGS = ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "decoder.output_projection.weight"]


def _load(name: str) -> tuple[Any, Path]:
    """The model, and the folder that holds its tokenizer."""
    try:
        folder = (
            name if Path(name).is_dir() else huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.txt"])
        )
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type != "bart":
            raise InputError(f"{name} is a {config.model_type} model, not BART")
        model, report = transformers.BartForConditionalGeneration.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
    except InputError:
        raise
    except Exception as error:  # the hub, its HTTP client and the weight formats each have their own errors
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"can't load {name} from a folder or the Hugging Face hub: {reason}") from None
    missing = sorted(set(report["missing_keys"]) - {"final_logits_bias"})
    faults = {
        f"it lacks {len(missing)} weights ({', '.join(missing[:2])})": missing,
        "its final_logits_bias is not zero": model.final_logits_bias.any(),
        "its embeddings are not tied": not torch.equal(model.lm_head.weight, model.model.encoder.embed_tokens.weight),
        "its decoder doesn't start with the end token": config.decoder_start_token_id != config.eos_token_id,
        f"its activation is {config.activation_function}": config.activation_function not in ACTIVATIONS,
    }
    if any(faults.values()):
        raise InputError(f"fairseq's bart can't hold {name}: " + "; ".join(fault for fault in faults if faults[fault]))
    return model, Path(folder)


def _settings(config: Any) -> dict[str, Any]:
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


def _weights(model: Any, rows: list[int], size: int) -> dict[str, torch.Tensor]:
    """Names agree, and both libraries start positions at row 2; only the embedding rows move.

    An added piece starts near the unknown token, which the model has seen in its place.
    """
    weights = {key: value for key, value in model.model.state_dict().items() if key != "shared.weight"}
    table = model.lm_head.weight.detach()[rows]
    noise = torch.randn(size - len(rows), table.shape[1], generator=torch.Generator().manual_seed(0))
    table = torch.cat([table, table[3] + 0.3 * table.std() * noise])
    versions = {f"{side}.version": torch.tensor([3.0]) for side in ("encoder", "decoder")}
    return weights | versions | dict.fromkeys(_EMBEDDINGS, table)


def import_bart(name: str, texts: Iterable[str], path: Path) -> Vocabulary:
    """Write the model `name` to the checkpoint `path`. A WordPiece vocabulary gains the characters of `texts`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, folder = _load(name)
    tokenizer, rows = import_tokenizer(folder, model.config, texts)
    vocabulary = Vocabulary.of(tokenizer, bos=True)
    settings = _settings(model.config)
    cfg, weights = {"model": settings, "task": {"_name": "multiref"}}, _weights(model, rows, len(tokenizer.symbols))
    torch.save(fresh_checkpoint(cfg, weights, vocabulary.task_state), path)
    added = tokenizer.symbols[len(rows) :]
    logger.info(f"{name}: for --arch {settings['arch']}; {len(added):,} pieces added {' '.join(added[:20])}".strip())
    return vocabulary
