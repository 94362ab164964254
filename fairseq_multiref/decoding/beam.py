"""fairseq's beam search, with a length limit for each sentence."""

import math
from typing import Any

import torch
from fairseq.search import BeamSearch
from torch import Tensor

from ..network.anchored.model import AnchoredBert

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


class PatientBeamSearch(LimitedBeamSearch):
    """fairseq stops once `beam` hypotheses have ended, even if a far better one is a token from its end.

    The runners-up of an anchored model often skip a token, and so end first. Here the last place among the finished
    hypotheses is kept until one ends in the lead.
    """

    def step(self, step: int, lprobs: Tensor, scores: Any, tokens: Any, sentences: Tensor) -> Any:
        """`sentences` are the batch's unfinished rows. The candidates come back best first."""
        candidate_scores, candidates, beams = super().step(step, lprobs, scores, tokens, sentences)
        beam = lprobs.shape[1]
        if step == 0:
            self._places = sentences.new_full(sentences.shape, beam - 1)  # for hypotheses that end behind the leader
        ending = (candidates[:, :beam] == self.eos) & (candidate_scores[:, :beam] > -math.inf)
        places = self._places[sentences] + 2 * beam * ending[:, 0]  # enough for all, once the leader has ended
        refused = ending & (ending.cumsum(1) > places[:, None])
        candidate_scores[:, :beam][refused] = -math.inf
        self._places[sentences] = places - (ending & ~refused).sum(1)
        return candidate_scores, candidates, beams


def adapt(generator: Any, max_len_a: float, max_len_b: int, never_written: list[int]) -> None:
    """Give one of fairseq's generators our length limit. A BART's <s> is forced first, and suppressed after."""
    generator.max_len_a, generator.max_len_b = max_len_a, max_len_b
    if type(generator.search) is BeamSearch:
        anchored = any(isinstance(model, AnchoredBert) for model in generator.model.models)
        search = PatientBeamSearch if anchored else LimitedBeamSearch
        generator.search = search(generator.tgt_dict, max_len_a, max_len_b)
        generator.should_set_src_lengths = True
    generator.token_indices_to_suppress = torch.tensor(never_written)


def forget_beam(model: Any) -> None:
    """fairseq's generator leaves its beam size on a BART model, which then fails in any other use."""
    if hasattr(model, "set_beam_size"):
        model.set_beam_size(1)
