"""fairseq's beam search, with a length limit for each sentence."""

import math
from typing import Any

import torch
from fairseq.search import BeamSearch
from torch import Tensor

# An output may have this many tokens, unless the user sets --max-len-a or --max-len-b.
MAX_LEN_A, MAX_LEN_B = 2.0, 20


class LimitedBeamSearch(BeamSearch):
    """fairseq limits a whole batch by its longest source, so an output could depend on its neighbours."""

    def __init__(self, dictionary: Any, max_len_a: float, max_len_b: int) -> None:
        super().__init__(dictionary)
        self.max_len_a, self.max_len_b = max_len_a, max_len_b
        self.needs_src_lengths = True

    def step(self, step: int, lprobs: Tensor, *rest: Any) -> Any:
        """`lprobs` is [sentences, beam, vocabulary]."""
        full = step >= (self.max_len_a * self.src_lengths + self.max_len_b).long()
        lprobs[full, :, : self.eos] = lprobs[full, :, self.eos + 1 :] = -math.inf
        return super().step(step, lprobs, *rest)


def adapt(generator: Any, max_len_a: float, max_len_b: int, never_written: list[int]) -> None:
    """Give one of fairseq's generators our length limit. A BART's <s> is forced first, and suppressed after."""
    generator.max_len_a, generator.max_len_b = max_len_a, max_len_b
    if type(generator.search) is BeamSearch:
        generator.search = LimitedBeamSearch(generator.tgt_dict, max_len_a, max_len_b)
        generator.should_set_src_lengths = True
    generator.token_indices_to_suppress = torch.tensor(never_written)


def forget_beam(model: Any) -> None:
    """fairseq's generator leaves its beam size on a BART model, which then fails in any other use."""
    if hasattr(model, "set_beam_size"):
        model.set_beam_size(1)
