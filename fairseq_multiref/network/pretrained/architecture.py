"""Holding `--arch` against the checkpoint that training starts from."""

import logging
from argparse import Namespace
from typing import Any

from fairseq.models import ARCH_CONFIG_REGISTRY, ARCH_MODEL_REGISTRY

from ...errors import InputError

logger = logging.getLogger(__name__)

_SIDES = ("encoder", "decoder")
_SIZES = [f"{side}_{size}" for side in _SIDES for size in ("layers", "embed_dim", "ffn_embed_dim", "attention_heads")]
_DERIVED = [
    "decoder_input_dim",
    "decoder_output_dim",
    "layer_norm_eps",
]  # adopted without a warning
# Under the wrong value of several of these, the weights would load without complaint, and the model would be useless.
_STRUCTURE = [
    *(f"{side}_{form}" for side in _SIDES for form in ("normalize_before", "learned_pos")),
    "activation_fn",
    "no_scale_embedding",
    "layernorm_embedding",
    "share_all_embeddings",
]


def _defaults(arch: str, /, **given: Any) -> dict[str, Any]:
    """The `given` settings, with the defaults of `arch` for all others."""
    args = Namespace(**given)
    ARCH_CONFIG_REGISTRY[arch](args)
    return vars(args)


def _differences(ours: dict[str, Any], theirs: dict[str, Any], keys: list[str]) -> list[str]:
    return [key for key in keys if key in ours and key in theirs and ours[key] != theirs[key]]


def bart_settings(given: dict[str, Any]) -> dict[str, Any]:
    """A whole model configuration for a BART with the `given` sizes, under the nearest stock name."""
    arch = min(("bart_base", "bart_large"), key=lambda arch: len(_differences(_defaults(arch), given, _SIZES)))
    return _defaults(arch, **given) | {"_name": arch, "arch": arch, "task": "multiref"}


def settings_to_adopt(ours: dict[str, Any], theirs: dict[str, Any], name: object) -> dict[str, Any]:
    """What the model about to be built must take from the settings of the checkpoint `name`.

    It takes what the user left at the defaults of `--arch`. Another stock `--arch` than the checkpoint's, or an
    option that contradicts the checkpoint, is an error.
    """
    arch = ours.get("arch") or ours["_name"]
    their_arch = theirs.get("arch") or theirs["_name"]
    if arch not in ARCH_CONFIG_REGISTRY or their_arch not in ARCH_CONFIG_REGISTRY:
        return {}
    ours = _defaults(arch, **ours)
    changed = _differences(ours, theirs, _SIZES + _STRUCTURE)
    contradicted = _differences(ours, _defaults(arch), changed)  # the user set these, to other values

    def listing(keys: list[str]) -> str:
        return "".join(f"; --{key.replace('_', '-')} is {theirs[key]} there, {ours[key]} here" for key in keys)

    other_model = ARCH_MODEL_REGISTRY[arch] is not ARCH_MODEL_REGISTRY[their_arch]
    other_size = any(key in _SIZES for key in changed)
    theirs_has_stock_size = not _differences(_defaults(their_arch), theirs, _SIZES)
    if other_model or (arch != their_arch and other_size and theirs_has_stock_size):
        raise InputError(f"--arch {arch} doesn't match {name}, which is a {their_arch}{listing(changed[:3])}")
    if contradicted:
        raise InputError(f"the model's options don't match {name}{listing(contradicted)}")
    if changed:
        logger.warning(f"{name} differs from a stock --arch {arch}, and its own settings are used{listing(changed)}")
    positions = ["max_source_positions", "max_target_positions"] if theirs.get("encoder_learned_pos") else []
    return {key: theirs[key] for key in changed + _DERIVED + positions if key in theirs}
