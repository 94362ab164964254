"""`multiref prepare --pretrained`: from any supported model to a checkpoint that training starts from."""

from collections.abc import Iterable
from pathlib import Path

from ...errors import InputError
from ..vocabulary import Vocabulary
from .bart import import_bart
from .bert import import_bert
from .hub import load_config

_IMPORTERS = {"bart": import_bart, "bert": import_bert, "roberta": import_bert, "xlm-roberta": import_bert}


def import_pretrained(name: str, texts: Iterable[str], path: Path) -> Vocabulary:
    """Write the model `name` to the checkpoint `path`. Its vocabulary gains the characters of `texts` that it lacks."""
    config, folder = load_config(name)
    if config.model_type not in _IMPORTERS:
        raise InputError(f"{name} is a {config.model_type} model, not BART, BERT, RoBERTa or XLM-R")
    return _IMPORTERS[config.model_type](name, folder, texts, path)
