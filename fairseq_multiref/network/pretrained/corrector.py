"""A Hugging Face BART that already corrects text, loaded for decoding as fairseq's stock `bart` model."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ...errors import InputError
from ..loading import LoadedModel, build_with_weights
from ..metadata import Metadata
from ..vocabulary import Vocabulary
from .bart import fairseq_settings, fairseq_weights, load_bart
from .hub import load_config, refuse_faults
from .hub_tokenizer import added_ids, import_bart_tokenizer

# `multiref export` adds this file to the folder. It has the `task_state` of the checkpoint: the exact tokenizer, the
# edit levels and the tuned settings, for which transformers has no place.
EXPORT_NOTES = "multiref_model.json"


def _read_export_notes(path: Path, vocab_size: int) -> tuple[Vocabulary, Metadata]:
    try:
        task_state = json.loads(path.read_bytes())
        vocabulary, metadata = Vocabulary.from_task_state(task_state, path), Metadata.from_task_state(task_state)
    except InputError:
        raise
    except Exception as error:  # each tokenizer's library has its own errors
        raise InputError(f"{path} is damaged ({type(error).__name__}); export the model again") from None
    if vocabulary is None or vocabulary.tokenizer is None or len(vocabulary.target) != vocab_size:
        raise InputError(f"{path} doesn't describe the model beside it; export the model again")
    return vocabulary, metadata


@torch.no_grad()
def _outputs_start_with_bos(bart: Any, source: list[int]) -> bool:
    """Most BARTs force <s> first. One that doesn't may still have learnt to write it, so see what it does."""
    config = bart.config
    if bart.generation_config.forced_bos_token_id is not None:
        return True
    logits = bart(input_ids=torch.tensor([source]), decoder_input_ids=torch.tensor([[config.eos_token_id]])).logits
    return int(logits[0, 0].argmax()) == config.bos_token_id


def _import_vocabulary(name: str, folder: Path, bart: Any) -> tuple[Vocabulary, list[int]]:
    """The vocabulary, with the model's own conventions, and the model's embedding row for each of its ids."""
    config, generation = bart.config, bart.generation_config
    tokenizer, rows = import_bart_tokenizer(folder, config, texts=[])
    bos, eos = config.bos_token_id, config.eos_token_id
    added = added_ids(folder)
    vocabulary = Vocabulary.of(tokenizer, bos=added == [bos, eos])
    outputs_have_bos = _outputs_start_with_bos(bart, [rows[index] for index in vocabulary.ids("1, 2, 3.")])
    faults = {
        "its tokenizer adds other tokens than <s> and </s> (if it has edit levels, export it again)": (
            added not in ([bos, eos], [eos])
        ),
        "it forces another first token than <s>": generation.forced_bos_token_id not in (None, bos),
        "its outputs start with <s>, but its sources don't": outputs_have_bos and not vocabulary.bos,
        "it doesn't start decoding with the end token": generation.decoder_start_token_id not in (None, eos),
    }
    refuse_faults(f"can't decode with {name}", faults)
    suppressed_rows = set(generation.suppress_tokens or ())
    suppressed = tuple(index for index, row in enumerate(rows) if row in suppressed_rows)
    return replace(vocabulary, bare_outputs=vocabulary.bos and not outputs_have_bos, suppressed=suppressed), rows


def load_huggingface(name: str) -> LoadedModel:
    """Load the BART in the folder `name`, or with that name on the hub. None of the model's own code is run.

    It keeps the model's conventions for special tokens. It ignores the settings that such models inherit from
    summarizers: `no_repeat_ngram_size` and `min_length` would stop a corrector from copying its source.
    """
    config, folder = load_config(name)
    if config.model_type != "bart":
        raise InputError(f"{name} is a {config.model_type} model; of Hugging Face models, only a BART can correct here")
    bart = load_bart(name)
    if (folder / EXPORT_NOTES).exists():
        vocabulary, metadata = _read_export_notes(folder / EXPORT_NOTES, config.vocab_size)
        rows = list(range(config.vocab_size))
    else:
        vocabulary, rows = _import_vocabulary(name, folder, bart)
        metadata = Metadata()
    weights = fairseq_weights(bart, rows, len(vocabulary.target))
    return LoadedModel(build_with_weights(fairseq_settings(config), weights, vocabulary, name), vocabulary, metadata)
