"""Random noising (Xie et al. 2018): a beam search that makes a reverse model write more varied errors."""

import torch
from fairseq.data import Dictionary
from torch import Tensor

from .beam import Candidates, LimitedBeamSearch


class NoisyBeamSearch(LimitedBeamSearch):
    """At each step, adds r x `beta` to each candidate's score, with r uniform in [0, 1] and drawn from `seed`."""

    def __init__(self, dictionary: Dictionary, max_len_a: float, max_len_b: int, beta: float, seed: int) -> None:
        super().__init__(dictionary, max_len_a, max_len_b)
        self.beta = beta
        self._seeds = torch.Generator().manual_seed(seed)

    def step(
        self,
        step: int,
        lprobs: Tensor,
        scores: Tensor | None,
        tokens: Tensor | None = None,
        sentences: Tensor | None = None,
    ) -> Candidates:
        # A generator belongs to one device, which is known only now. So each step seeds one there.
        step_seed = int(torch.randint(2**62, (), generator=self._seeds))
        draws = torch.Generator(lprobs.device).manual_seed(step_seed)
        noise = torch.rand(lprobs.shape, generator=draws, device=lprobs.device)
        return super().step(step, noise.mul_(self.beta).add_(lprobs), scores, tokens, sentences)
