"""Registers `--arch anchored_bert` with fairseq. The model itself is in `network/anchored`."""

from fairseq.models import register_model, register_model_architecture

from ..network.anchored.model import ARCH, AnchoredBert, set_defaults

register_model(ARCH)(AnchoredBert)
register_model_architecture(ARCH, ARCH)(set_defaults)
