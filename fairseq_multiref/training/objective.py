"""The one loss behind all three criteria: a weighted sum of the references' losses.

The average loss weights a source's references evenly. The minimum loss puts all weight on the reference with the
smallest loss. Two-stage training uses first the one (stage 1), then the other (stage 2).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from .batch import Batch
from .loss_log import LossLog
from .losses import reference_losses

AVERAGE_STAGE, MINIMUM_STAGE = 1, 2


class BatchLoss(NamedTuple):
    """`loss` is a sum over the batch. fairseq divides an update's gradient by the sum of its `sample_size`s."""

    loss: Tensor
    sample_size: Tensor | int
    log: LossLog


def is_smallest(losses: Tensor, batch: Batch) -> Tensor:
    """A mask [R] of each source's reference with the smallest of `losses` [R]. The first wins a tie."""
    max_count = batch.num_references - batch.num_sources + 1
    table = losses.new_full((batch.num_sources, max_count), math.inf)
    table[batch.owner, batch.slot] = losses
    return batch.slot == table.argmin(1)[batch.owner]


def _as_forward_pass[T](model: torch.nn.Module, function: Callable[[torch.nn.Module], T]) -> T:
    """Calls `function` on the bare model, in place of its forward pass.

    A model that is wrapped for distributed training only shares the gradients of what went through its wrapper.
    """
    bare = model
    while (inner := bare._modules.get("module")) is not None:
        bare = inner
    bare.forward = lambda _: function(bare)
    try:
        return model(None)
    finally:
        del bare.forward


@dataclass(frozen=True)
class Objective:
    """What a model is trained for.

    Attributes:
        first_stage_updates: The number of updates with the average loss, before the minimum. May be 0 or infinite.
        smoothing: The epsilon of label smoothing.
        mean_per_token: Whether a reference's loss is its mean per token, and not its sum.
        divide_by_sources: Whether an update is divided by its number of sources, and not of tokens.
        plain_path: Whether to use the model's own forward pass, and not the tree decoder.
    """

    first_stage_updates: float
    smoothing: float
    mean_per_token: bool
    divide_by_sources: bool
    plain_path: bool

    @property
    def has_two_stages(self) -> bool:
        return 0 < self.first_stage_updates < math.inf

    def stage_after(self, updates: int) -> int:
        """The stage in which a model with this many updates behind it was last trained."""
        if updates > self.first_stage_updates or self.first_stage_updates == 0:
            return MINIMUM_STAGE
        return AVERAGE_STAGE

    def _sample_size(self, weights: Tensor, batch: Batch) -> Tensor | int:
        if self.divide_by_sources:
            return batch.num_sources
        return (weights * batch.lengths).sum()

    def loss(self, model: torch.nn.Module, batch: Batch, updates: int, training: bool) -> BatchLoss:
        """The batch's loss, with the figures for the log.

        Args:
            model: The model, in any wrapper for distributed training.
            batch: The sources and their references.
            updates: The number of updates done so far.
            training: If true, the loss is that of the next update. If not, it is that of the latest one, so that
                validation judges a model by what it was trained for.
        """
        stage = self.stage_after(updates + 1 if training else updates)

        def forward(bare_model: torch.nn.Module) -> tuple[Tensor, Tensor, Tensor]:
            sums = reference_losses(bare_model, batch, self.smoothing, self.plain_path)
            losses = sums.loss / batch.lengths if self.mean_per_token else sums.loss
            smallest = is_smallest(losses.detach(), batch)
            has_losers = batch.num_references > batch.num_sources
            if training and stage == MINIMUM_STAGE and has_losers and sums.limit_backward:
                sums.limit_backward(smallest)
            return losses, sums.nll.detach(), smallest

        losses, nll, smallest = _as_forward_pass(model, forward)

        avg_weights = 1 / batch.counts[batch.owner]
        min_weights = smallest.float()
        avg_size = self._sample_size(avg_weights, batch)
        min_size = self._sample_size(min_weights, batch)
        if stage == MINIMUM_STAGE:
            weights, sample_size = min_weights, min_size
        else:
            weights, sample_size = avg_weights, avg_size
        loss = (weights * losses).sum()

        trained_on = weights > 0
        has_choice = batch.counts > 1
        is_closest = batch.slot == batch.closest[batch.owner]
        log = LossLog(
            loss=loss.detach(),
            sample_size=sample_size,
            avg_loss=(avg_weights * losses.detach()).sum(),
            avg_size=avg_size,
            min_loss=(min_weights * losses.detach()).sum(),
            min_size=min_size,
            nll_loss=(nll.float() * trained_on).sum(),
            nll_tokens=(batch.lengths * trained_on).sum(),
            ntokens=batch.num_tokens,
            nsentences=batch.num_sources,
            references=batch.num_references,
            choices=has_choice.sum(),
            closest_chosen=(smallest & is_closest & has_choice[batch.owner]).sum(),
            stage=batch.num_sources * stage,
        )
        return BatchLoss(loss, sample_size, log)
