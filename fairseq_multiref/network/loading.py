"""A model from its checkpoint alone: without a data-bin, a fairseq task, or any patch to fairseq."""

import warnings
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY, ARCH_MODEL_REGISTRY, FairseqEncoderDecoderModel, build_model
from fairseq.quantization_utils import quantize_model_scalar

from ..errors import InputError
from .anchored.model import ARCH, AnchoredBert
from .checkpoints import Checkpoint, WithoutInitialisation, model_settings, read_checkpoint
from .metadata import Metadata
from .settings import WITHHELD, without_code
from .vocabulary import Vocabulary

# The modules of `fairseq.models` that have models from text to text.
_TEXT_MODELS = ("bart", "fconv", "fconv_self_att", "lightconv", "lstm", "transformer", "transformer_align")


class LoadedModel(NamedTuple):
    """A model, on the CPU and in evaluation mode, with all that decoding needs to know of it."""

    model: FairseqEncoderDecoderModel
    vocabulary: Vocabulary
    metadata: Metadata


@dataclass
class _TaskStandIn:
    """All that a model's builder asks of a fairseq task."""

    vocabulary: Vocabulary

    @property
    def source_dictionary(self) -> Dictionary:
        return self.vocabulary.source

    @property
    def target_dictionary(self) -> Dictionary:
        return self.vocabulary.target


def _is_text_model(arch: object) -> bool:
    """fairseq's speech models read further checkpoints, whose settings nobody has checked."""
    if arch not in ARCH_CONFIG_REGISTRY:
        return False
    package, *modules = ARCH_MODEL_REGISTRY[arch].__module__.split(".")
    return package != "fairseq" or modules[1] in _TEXT_MODELS  # the program may have registered a model of its own


def _build(settings: dict[str, Any], vocabulary: Vocabulary, name: object) -> FairseqEncoderDecoderModel:
    args = Namespace(**{"task": "multiref"} | without_code(settings))
    arch = getattr(args, "_name", None) or args.arch
    if arch == ARCH:
        return AnchoredBert.build_model(args, _TaskStandIn(vocabulary))
    if not _is_text_model(arch):
        raise InputError(f"{name}: its model, {arch}, is not one of fairseq's own for text")
    if getattr(args, "pretrained", "False") != "False":
        raise InputError(f"{name}: its model is fused with another checkpoint's, which only fairseq's commands load")
    args.encoder_embed_path = args.decoder_embed_path = None  # files that gave the embeddings their first values
    return quantize_model_scalar(build_model(args, _TaskStandIn(vocabulary), from_checkpoint=True), args)


def build_with_weights(
    settings: dict[str, Any], weights: dict[str, torch.Tensor], vocabulary: Vocabulary, name: object
) -> FairseqEncoderDecoderModel:
    """Build the model that `settings` describe, and give it the `weights`. `name` is for error messages."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=FutureWarning),  # of fairseq's use of torch
            torch.random.fork_rng(devices=[]),
        ):
            with WithoutInitialisation():
                model = _build(settings, vocabulary, name)
            model.load_state_dict(dict(weights), strict=True)
    except InputError:
        raise
    except Exception as error:  # fairseq asserts, and fails in many other ways
        if isinstance(error, SyntaxError) and WITHHELD in (error.text or ""):
            raise InputError(f"{name}: one of its settings is code, not a value, and won't be run") from None
        raise _damaged(name, error) from None
    return model.eval()


def _damaged(name: object, error: Exception) -> InputError:
    reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return InputError(f"{name}: the checkpoint is damaged, or its model is not fairseq's own ({reason})")


def load_model(path: str | Path, state: Checkpoint | None = None) -> LoadedModel:
    """Load the checkpoint at `path`, without running any of its code. Give `state` if you have read it already."""
    state = state or read_checkpoint(path)
    try:
        vocabulary = Vocabulary.of_checkpoint(state, path)
        settings, metadata = model_settings(state), Metadata.of_checkpoint(state)
    except InputError:
        raise
    except Exception as error:  # each tokenizer's library has its own errors
        raise _damaged(path, error) from None
    return LoadedModel(build_with_weights(settings, state["model"], vocabulary, path), vocabulary, metadata)


def check_ensemble(members: Sequence[LoadedModel], names: Sequence[str]) -> None:
    """Raise InputError unless all `members` of an ensemble read and write the same ids."""
    for member, name in zip(members[1:], names[1:], strict=True):
        if not member.vocabulary.reads_like(members[0].vocabulary):
            raise InputError(
                f"{name} has another vocabulary than {names[0]}, so they can't be an ensemble; "
                "train both on one data-bin, or on data from `multiref prepare --like`"
            )
