"""fairseq's Adam, with the same state and the same formula, in one pass over the weights where it takes seven."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from fairseq.optim import adam, register_optimizer
from torch import Tensor
from torch.optim.adamw import adamw


def _can_fuse(weight: Tensor, gradient: Tensor) -> bool:
    return weight.dtype == torch.float32 and gradient.layout == torch.strided and (weight.is_cpu or weight.is_cuda)


class FusedAdam(adam.Adam):
    """Steps with torch's fused AdamW kernel where that applies, and as fairseq does elsewhere."""

    def _common_step_count(self) -> int | None:
        """The number of steps behind every weight that has a gradient. None if the fused kernel can't take them."""
        counts = set()
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if group.get("amsgrad") or not _can_fuse(weight, weight.grad):
                    return None
                counts.add(self.state[weight].get("step", 0))
        return counts.pop() if len(counts) == 1 else None

    def _step_group(self, group: dict[str, Any], steps_done: int) -> None:
        weights = [weight for weight in group["params"] if weight.grad is not None]
        states = [self.state[weight] for weight in weights]
        for weight, state in zip(weights, states, strict=True):
            if steps_done == 0:
                state["exp_avg"] = torch.zeros_like(weight)
                state["exp_avg_sq"] = torch.zeros_like(weight)
            state["step"] = steps_done + 1
        beta1, beta2 = group["betas"]
        adamw(
            params=weights,
            grads=[weight.grad.contiguous() for weight in weights],
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[torch.full((), float(steps_done), device=weight.device) for weight in weights],
            fused=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            # fairseq adds epsilon before the bias correction, and torch after it.
            eps=group["eps"] / math.sqrt(1 - beta2 ** (steps_done + 1)),
            maximize=False,
        )

    def step(self, closure: Callable[[], float] | None = None) -> float | None:
        steps_done = self._common_step_count()
        if closure is not None or steps_done is None:
            return super().step(closure)
        with torch.no_grad():
            for group in self.param_groups:
                self._step_group(group, steps_done)
        return None


@register_optimizer("fused_adam", dataclass=adam.FairseqAdamConfig)
class FairseqAdam(adam.FairseqAdam):
    """`--optimizer fused_adam`, which the plugin also gives for `--optimizer adam`.

    It has the name of fairseq's class because fairseq resumes a run only with an optimizer class of the same name.
    Either can then resume the other's checkpoints.
    """

    def __init__(self, cfg: adam.FairseqAdamConfig, params: Iterable[Tensor]) -> None:
        params = list(params)
        super().__init__(cfg, params)
        uses_apex = not isinstance(self._optimizer, adam.Adam)  # type: ignore[has-type]
        if not (uses_apex or cfg.use_old_adam):
            self._optimizer = FusedAdam(params, **self.optimizer_config)
