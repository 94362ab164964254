"""A decoder from the name of a model. torch and fairseq are imported here, and only once they are needed."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..network.direction import is_reverse
from ..network.imports import without_side_effects
from ..network.locations import Location, locate
from .options import DecodingOptions

if TYPE_CHECKING:
    from ..network.loading import LoadedModel
    from .decoder import Decoder


def _check_direction(name: str, is_reverse: bool | None, wants_reverse: bool) -> None:
    if is_reverse is True and not wants_reverse:
        raise InputError(f"{name} is a reverse model, which writes errors; it is for `multiref noise`")
    if is_reverse is False and wants_reverse:
        raise InputError(
            f"{name} corrects errors, and can't write them; "
            "train a reverse model with --source-lang tgt --target-lang src, or use --rules"
        )


def _load_member(location: Location, reverse: bool) -> LoadedModel:
    if location.huggingface:
        from ..network.pretrained.corrector import load_huggingface

        member = load_huggingface(location.name)
        _check_direction(location.name, member.metadata.reverse, reverse)
        return member

    from ..network.checkpoints import read_checkpoint

    state = read_checkpoint(location.name)  # a wrong file is refused before fairseq's slow import
    _check_direction(location.name, is_reverse(state), reverse)

    from ..network.loading import load_model

    return load_model(location.name, state)


def load_decoder(
    model: str | Path, options: DecodingOptions | None = None, device: str | None = None, *, reverse: bool = False
) -> Decoder:
    """Load a model for decoding. This runs none of the model's code, and changes no setting of the process.

    Args:
        model: a fairseq checkpoint, the folder or hub name of a Hugging Face BART, or an ensemble of these joined
            with colons. An ensemble has the default level and the tuned settings of its last member.
        options: how to decode.
        device: such as "cpu" or "cuda:1". By default, a GPU if there is one.
        reverse: whether the model is to write errors, not to correct them. One of the other kind is refused.
    """
    locations = locate(model)
    with without_side_effects():
        from ..network.gpu import choose_device

        chosen_device = choose_device(device)
        members = [_load_member(location, reverse) for location in locations]

        from ..network.loading import check_ensemble
        from .decoder import Decoder

        check_ensemble(members, [location.name for location in locations])
        models = [member.model.to(chosen_device) for member in members]
        return Decoder(models, members[-1].vocabulary, options, members[-1].metadata)
