"""Each reference's loss, through the model's own encoder and decoder. Works for any architecture."""

from typing import Any

from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss


class PlainLosses:
    """`loss` and `nll` [R] are the smoothed and unsmoothed losses, summed over each reference's tokens."""

    def __init__(self, model: Any, sample: dict[str, Any], smoothing: float) -> None:
        inputs = sample["net_input"]
        named = {key: value for key, value in inputs.items() if key not in ("src_tokens", "prev_output_tokens")}
        encoded = model.encoder(inputs["src_tokens"], **named)
        encoded = model.encoder.reorder_encoder_out(encoded, sample["owner"])
        output = model.decoder(inputs["prev_output_tokens"], encoder_out=encoded)
        lprobs = model.get_normalized_probs(output, log_probs=True)
        pad = model.decoder.dictionary.pad()
        loss, nll = label_smoothed_nll_loss(lprobs, sample["target"], smoothing, ignore_index=pad, reduce=False)
        self.loss, self.nll = loss.sum((1, 2)), nll.sum((1, 2))
