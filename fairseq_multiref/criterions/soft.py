"""A loss that moves smoothly from the average to the minimum."""

import math
from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import register_criterion
from torch import Tensor

from ..errors import InputError
from .multiref import MultirefConfig, MultirefCriterion, by_source


@dataclass
class SoftConfig(MultirefConfig):
    soft_updates: int = field(
        default=-1, metadata={"help": "optimizer updates from the average loss to the minimum (required)"}
    )
    soft_temperature: float = field(default=0.1, metadata={"help": "the temperature halfway, in nats"})


@register_criterion("multiref_soft", dataclass=SoftConfig)
class SoftLoss(MultirefCriterion):
    """Weights references by softmax(-loss / T). After a share s of the updates, T is (1 - s) / s of the halfway one."""

    def __init__(self, cfg: SoftConfig, task: Any) -> None:
        super().__init__(cfg, task)
        if cfg.soft_updates < 0 or not 0 < cfg.soft_temperature < math.inf:
            raise InputError("multiref_soft needs --soft-updates, and a --soft-temperature above 0")
        self.first_stage_updates, self.temperature = cfg.soft_updates, cfg.soft_temperature

    def first_stage_weights(self, losses: Tensor, sample: dict[str, Any]) -> Tensor:
        coldness = self.training and self.updates / (self.first_stage_updates - self.updates) / self.temperature
        return (-by_source(losses * coldness, sample)).softmax(1)[sample["owner"], sample["slot"]]
