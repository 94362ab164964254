"""Each reference's loss, through the model's own encoder and decoder. Works for any architecture."""

from typing import Any

from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from torch import Tensor


def reference_losses(model: Any, sample: dict[str, Any], smoothing: float) -> tuple[Tensor, Tensor]:
    """The smoothed and unsmoothed losses [R], summed over each reference's tokens."""
    inputs = sample["net_input"]
    encoded = model.encoder(inputs["src_tokens"], src_lengths=inputs["src_lengths"])
    encoded = model.encoder.reorder_encoder_out(encoded, sample["owner"])
    output = model.decoder(inputs["prev_output_tokens"], encoder_out=encoded)
    lprobs = model.get_normalized_probs(output, log_probs=True)
    pad = model.decoder.dictionary.pad()
    loss, nll = label_smoothed_nll_loss(lprobs, sample["target"], smoothing, ignore_index=pad, reduce=False)
    return loss.sum((1, 2)), nll.sum((1, 2))
