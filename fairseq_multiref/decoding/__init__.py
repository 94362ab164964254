"""From sources to a model's best outputs. Importing this package loads neither torch nor fairseq.

decoder = load_decoder("checkpoint_best.pt", DecodingOptions(beam=12))
[line.text for line in decoder.decode_lines(["He go home ."])]
"""

from typing import TYPE_CHECKING, Any

from ..network.imports import without_side_effects
from .loading import load_decoder
from .options import DecodingOptions
from .results import Decoded, DecodedLine, Hypothesis

if TYPE_CHECKING:
    from .decoder import Decoder

__all__ = ["Decoded", "DecodedLine", "Decoder", "DecodingOptions", "Hypothesis", "load_decoder"]


def __getattr__(name: str) -> Any:
    if name != "Decoder":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with without_side_effects():
        from .decoder import Decoder

    return Decoder
