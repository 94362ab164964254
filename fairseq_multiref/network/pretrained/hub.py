"""Loading a model from a folder or the Hugging Face hub, and what importing any kind of model needs."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from torch import Tensor

from ...errors import InputError
from ..checkpoints import fresh_checkpoint
from ..vocabulary import Vocabulary

logger = logging.getLogger(__name__)

ACTIVATIONS = {"gelu": "gelu", "relu": "relu", "gelu_new": "gelu_accurate"}  # transformers' names, and fairseq's
_UNK = 3  # fairseq's id of the unknown token


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """A block in which transformers shows no advice and no progress bars."""
    verbosity = transformers.logging.get_verbosity()
    had_progress_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_progress_bars:
            transformers.logging.enable_progress_bar()


@contextmanager
def loading(name: object) -> Iterator[None]:
    """A block that loads part of the model `name`. Any failure in it becomes an InputError."""
    try:
        with quiet_transformers():
            yield
    except Exception as error:  # the hub, its HTTP client and the weight formats each have their own errors
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"can't load {name} from a folder or the Hugging Face hub: {reason}") from None


def load_config(name: str) -> tuple[Any, Path]:
    """The model's configuration, and the folder that holds its tokenizer."""
    with loading(name):
        folder = name
        if not Path(name).is_dir():
            folder = huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.txt"])
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False), Path(folder)


def load_weights(name: str, model_class: Any) -> tuple[Any, list[str]]:
    """The model, and the names of the weights that its files lack."""
    with loading(name):
        model, report = model_class.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    return model, sorted(report["missing_keys"])


def refuse_faults(what_fails: str, faults: Mapping[str, object]) -> None:
    """The one check of a model, on its way in or out: raise an InputError that lists all that is wrong with it.

    `faults` maps the description of each possible fault to whether the model has it.
    """
    found = [fault for fault, present in faults.items() if present]
    if found:
        raise InputError(f"{what_fails}: {'; '.join(found)}")


def renumbered(table: Tensor, rows: list[int], size: int) -> Tensor:
    """A table with a row for each token, in our order: the pretrained `rows`, then new ones up to `size`.

    An added piece starts near the unknown token, which the model has seen in its place.
    """
    table = table.detach()[rows]
    noise = torch.randn(size - len(rows), *table.shape[1:], generator=torch.Generator().manual_seed(0))
    return torch.cat([table, table[_UNK] + 0.3 * table.std() * noise])


def save_imported(
    name: str, settings: dict[str, Any], weights: dict[str, Tensor], vocabulary: Vocabulary, known: int, path: Path
) -> None:
    """Write the checkpoint, and tell the user its --arch. The first `known` tokens have pretrained embeddings."""
    cfg = {"model": settings, "task": {"_name": "multiref"}}
    torch.save(fresh_checkpoint(cfg, weights, vocabulary.task_state), path)
    added = vocabulary.source.symbols[known:]
    logger.info(f"{name}: for --arch {settings['arch']}; {len(added):,} pieces added {' '.join(added[:20])}".strip())
