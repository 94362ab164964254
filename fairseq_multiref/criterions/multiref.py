"""The three criteria: one loss, which weights a source's references evenly or puts all on the smallest."""

import math
from dataclasses import dataclass, field
from typing import Any

from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.constants import StrEnum
from fairseq.logging import metrics
from omegaconf import II
from torch import Tensor

from ..compat.distributed import as_forward
from ..errors import InputError
from ..network.tree.network import is_supported
from ..training.plain_loss import PlainLosses
from ..training.tree_loss import TreeLosses


class ReferenceLoss(StrEnum):
    mean = "mean"
    sum = "sum"


@dataclass
class MultirefConfig(FairseqDataclass):
    label_smoothing: float = field(default=0.1, metadata={"help": "epsilon for label smoothing"})
    reference_loss: ReferenceLoss = field(
        default=ReferenceLoss.mean,  # type: ignore[assignment]
        metadata={"help": "a reference's loss: its mean per token, sources counting equally, or its sum"},
    )
    plain_path: bool = field(
        default=False,
        metadata={"help": "run the model's own forward pass, sharing only the encoder, not the tree decoder"},
    )
    sentence_avg: bool = II("optimization.sentence_avg")


@dataclass
class TwoStageConfig(MultirefConfig):
    first_stage_updates: int = field(
        default=-1, metadata={"help": "optimizer updates with the average loss, before the minimum (required)"}
    )


def smallest_slots(losses: Tensor, sample: dict[str, Any]) -> Tensor:
    """For each source [S], the slot of the smallest of its references' `losses` [R]. The first wins a tie."""
    table = losses.new_full((sample["nsentences"], len(losses) - sample["nsentences"] + 1), math.inf)
    table[sample["owner"], sample["slot"]] = losses
    return table.argmin(1)


class MultirefCriterion(FairseqCriterion):
    """Stage 1 is the average loss, and stage 2 the minimum. Validation reports the stage that made the weights."""

    first_stage_updates: float

    def __init__(self, cfg: MultirefConfig, task: Any) -> None:
        super().__init__(task)
        if not hasattr(task, "vocabulary"):
            name = getattr(task.cfg, "_name", type(task).__name__)
            raise InputError(f"--task {name} doesn't group references, as {cfg._name} needs; leave --task out")
        if not 0 <= cfg.label_smoothing < 1:
            raise InputError("--label-smoothing must be at least 0 and below 1")
        self.smoothing, self.plain_path = cfg.label_smoothing, cfg.plain_path
        self.per_token = cfg.reference_loss == "mean"
        self.per_source = self.per_token or cfg.sentence_avg
        self.updates = 0  # those done so far; set by the task, which alone is told

    def stage_after(self, updates: int) -> int:
        """The stage that a model with this many updates behind it was last trained in."""
        return 2 if updates > self.first_stage_updates or self.first_stage_updates == 0 else 1

    def _sample_size(self, weights: Tensor, lengths: Tensor, sources: int) -> float:
        return sources if self.per_source else (weights * lengths).sum().item()

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, float, dict[str, Any]]:
        """The loss is a sum over sources, which fairseq divides by the whole update's sample size."""
        owner, slot = sample["owner"], sample["slot"]
        lengths = sample["target"].ne(self.padding_idx).sum(1)
        counts = owner.bincount()
        stage = self.stage_after(self.updates + 1 if self.training else self.updates)
        minimum = stage == 2

        def run(model: Any) -> tuple[Tensor, Tensor, Tensor]:
            path = TreeLosses if is_supported(model) and not self.plain_path else PlainLosses
            found = path(model, sample, self.smoothing)
            losses = found.loss / lengths if self.per_token else found.loss
            won = slot == smallest_slots(losses.detach(), sample)[owner]
            if minimum and self.training and isinstance(found, TreeLosses):
                found.backward_only(won)
            return losses, found.nll.detach(), won

        losses, nll, won = as_forward(model, run)
        avg_weights, min_weights = 1 / counts[owner], won.float()
        avg_size = self._sample_size(avg_weights, lengths, sample["nsentences"])
        min_size = self._sample_size(min_weights, lengths, sample["nsentences"])
        weights, size = (min_weights, min_size) if minimum else (avg_weights, avg_size)
        loss = (weights * losses).sum()

        trained_on = weights > 0
        log = {
            "loss": loss.detach(),
            "avg_loss": (avg_weights * losses.detach()).sum(),
            "avg_size": avg_size,
            "min_loss": (min_weights * losses.detach()).sum(),
            "min_size": min_size,
            "nll_loss": (nll.float() * trained_on).sum(),
            "nll_tokens": (lengths * trained_on).sum(),
            "ntokens": sample["ntokens"],
            "nsentences": sample["nsentences"],
            "sample_size": size,
            "references": len(owner),
            "choices": (counts > 1).sum(),
            "closest_chosen": ((slot[won] == sample["closest"]) & (counts > 1)).sum(),
            "stage": sample["nsentences"] * stage,
        }
        return loss, size, log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        total = {key: float(sum(log[key] for log in logging_outputs)) for key in logging_outputs[0]}

        def log_ratio(name: str, part: str, whole: str, unit: float = 1) -> None:
            if total[whole]:
                metrics.log_scalar(name, total[part] / total[whole] / unit, total[whole], round=3)

        log_ratio("loss", "loss", "sample_size", math.log(2))
        log_ratio("avg_loss", "avg_loss", "avg_size", math.log(2))
        log_ratio("min_loss", "min_loss", "min_size", math.log(2))
        log_ratio("nll_loss", "nll_loss", "nll_tokens", math.log(2))
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))
        log_ratio("refs_per_source", "references", "nsentences")
        log_ratio("min_is_closest", "closest_chosen", "choices")
        if total["stage"]:
            metrics.log_scalar("stage", round(total["stage"] / total["nsentences"]), weight=0)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@register_criterion("multiref_avg", dataclass=MultirefConfig)
class AverageLoss(MultirefCriterion):
    first_stage_updates = math.inf


@register_criterion("multiref_min", dataclass=MultirefConfig)
class MinimumLoss(MultirefCriterion):
    first_stage_updates = 0


@register_criterion("multiref_two_stage", dataclass=TwoStageConfig)
class TwoStageLoss(MultirefCriterion):
    def __init__(self, cfg: TwoStageConfig, task: Any) -> None:
        super().__init__(cfg, task)
        if cfg.first_stage_updates < 0:
            raise InputError("multiref_two_stage needs --first-stage-updates, the updates before the switch")
        self.first_stage_updates = cfg.first_stage_updates
