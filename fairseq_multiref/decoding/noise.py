"""Random noising (Xie et al. 2018): a beam search that makes a reverse model write more varied errors."""

from typing import Any

import torch
from torch import Tensor

from .beam import LimitedBeamSearch


class NoisyBeamSearch(LimitedBeamSearch):
    """At each step, adds r x `beta` to each candidate's score, with r uniform in [0, 1]."""

    def __init__(self, dictionary: Any, max_len_a: float, max_len_b: int, beta: float, seed: int) -> None:
        super().__init__(dictionary, max_len_a, max_len_b)
        self.beta, self._seeds = beta, torch.Generator().manual_seed(seed)

    def step(self, step: int, lprobs: Tensor, *rest: Any) -> Any:
        draws = torch.Generator(lprobs.device).manual_seed(int(torch.randint(2**62, (), generator=self._seeds)))
        noise = torch.rand(lprobs.shape, generator=draws, device=lprobs.device)
        return super().step(step, noise.mul_(self.beta).add_(lprobs), *rest)
