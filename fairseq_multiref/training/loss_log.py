"""The loss's figures in fairseq's log. docs/training.md explains each."""

import math
from collections.abc import Mapping, Sequence
from typing import TypedDict

import torch
from fairseq import utils
from fairseq.logging import metrics
from torch import Tensor


class LossLog(TypedDict):
    """One batch's figures. All are sums, so that fairseq can add them up over batches and processes."""

    loss: Tensor
    sample_size: Tensor | int
    avg_loss: Tensor
    avg_size: Tensor | int
    min_loss: Tensor
    min_size: Tensor | int
    nll_loss: Tensor  # unsmoothed, of the references that have a weight
    nll_tokens: Tensor
    ntokens: int
    nsentences: int  # sources
    references: int
    choices: Tensor  # sources with several references
    closest_chosen: Tensor  # those among them whose closest reference has the smallest loss
    stage: int  # times the number of sources


def _add_up(logs: Sequence[Mapping[str, Tensor | float]]) -> dict[str, float]:
    """Each figure's sum. Those that are on the device are read back together."""
    sums = {key: sum(log[key] for log in logs) for key in logs[0]}
    tensors = {key: value.double() for key, value in sums.items() if isinstance(value, Tensor)}
    if tensors:
        sums.update(zip(tensors, torch.stack(list(tensors.values())).tolist(), strict=True))
    return {key: float(value) for key, value in sums.items()}


def log_losses(logs: Sequence[Mapping[str, Tensor | float]]) -> None:
    """Adds up the `LossLog`s of an update or a validation step, and reports their means. Losses are in bits."""
    totals = _add_up(logs)

    def log_ratio(name: str, numerator: str, denominator: str, unit: float = 1) -> None:
        if totals[denominator]:
            metrics.log_scalar(name, totals[numerator] / totals[denominator] / unit, totals[denominator], round=3)

    bit = math.log(2)
    log_ratio("loss", "loss", "sample_size", bit)
    log_ratio("avg_loss", "avg_loss", "avg_size", bit)
    log_ratio("min_loss", "min_loss", "min_size", bit)
    log_ratio("nll_loss", "nll_loss", "nll_tokens", bit)
    metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))
    log_ratio("refs_per_source", "references", "nsentences")
    log_ratio("min_is_closest", "closest_chosen", "choices")
    if totals["stage"]:
        metrics.log_scalar("stage", round(totals["stage"] / totals["nsentences"]), weight=0)
