"""The three criteria's names and options. training/objective.py has the loss itself."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.constants import StrEnum
from fairseq.tasks import FairseqTask
from omegaconf import II

from ..errors import InputError
from ..training.batch import Batch, Sample
from ..training.loss_log import log_losses
from ..training.objective import BatchLoss, Objective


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


class MultirefCriterion(FairseqCriterion):
    """An `Objective` as a fairseq criterion.

    `updates` is the number of updates done so far. fairseq doesn't tell a criterion that, so the task sets it.
    """

    def __init__(self, cfg: MultirefConfig, task: FairseqTask, first_stage_updates: float) -> None:
        super().__init__(task)
        if not hasattr(task, "vocabulary"):
            name = getattr(task.cfg, "_name", type(task).__name__)
            raise InputError(f"--task {name} doesn't group references, as {cfg._name} needs; leave --task out")
        if not 0 <= cfg.label_smoothing < 1:
            raise InputError("--label-smoothing must be at least 0 and below 1")
        mean_per_token = cfg.reference_loss == "mean"
        self.objective = Objective(
            first_stage_updates=first_stage_updates,
            smoothing=cfg.label_smoothing,
            mean_per_token=mean_per_token,
            divide_by_sources=mean_per_token or cfg.sentence_avg,
            plain_path=cfg.plain_path,
        )
        self.updates = 0

    def forward(self, model: torch.nn.Module, sample: Sample, reduce: bool = True) -> BatchLoss:
        return self.objective.loss(model, Batch.from_sample(sample), self.updates, self.training)

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        log_losses(logging_outputs)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


# Checkpoints store these classes' names, and fairseq resumes a run only with a class of the same name.


@register_criterion("multiref_avg", dataclass=MultirefConfig)
class AverageLoss(MultirefCriterion):
    def __init__(self, cfg: MultirefConfig, task: FairseqTask) -> None:
        super().__init__(cfg, task, first_stage_updates=math.inf)


@register_criterion("multiref_min", dataclass=MultirefConfig)
class MinimumLoss(MultirefCriterion):
    def __init__(self, cfg: MultirefConfig, task: FairseqTask) -> None:
        super().__init__(cfg, task, first_stage_updates=0)


@register_criterion("multiref_two_stage", dataclass=TwoStageConfig)
class TwoStageLoss(MultirefCriterion):
    def __init__(self, cfg: TwoStageConfig, task: FairseqTask) -> None:
        super().__init__(cfg, task, cfg.first_stage_updates)
        if cfg.first_stage_updates < 0:
            raise InputError("multiref_two_stage needs --first-stage-updates, the updates before the switch")
