"""Changes to fairseq's beam search: a length limit for each sentence, and patience with an anchored model."""

import math

import torch
from fairseq.data import Dictionary
from fairseq.models import BaseFairseqModel
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from ..network.anchored.model import AnchoredBert

# A step's candidates, best first: their total scores, their tokens, and which hypothesis each extends.
# Each is [sentences, 2 x beam].
Candidates = tuple[Tensor, Tensor, Tensor]


class LimitedBeamSearch(BeamSearch):
    """Limits each output to `max_len_a` times its own source's tokens, plus `max_len_b`.

    fairseq limits a whole batch by its longest source, so an output could depend on its neighbours.
    """

    def __init__(self, dictionary: Dictionary, max_len_a: float, max_len_b: int) -> None:
        super().__init__(dictionary)
        self.max_len_a = max_len_a
        self.max_len_b = max_len_b
        self.needs_src_lengths = True

    def step(
        self,
        step: int,
        lprobs: Tensor,
        scores: Tensor | None,
        tokens: Tensor | None = None,
        sentences: Tensor | None = None,
    ) -> Candidates:
        """Choose the candidates of one step. fairseq's generator calls this.

        Args:
            step: the number of tokens written so far.
            lprobs: [sentences, beam, vocabulary], the next token's log-probabilities.
            scores: [sentences, beam, step], each hypothesis's total score after each step.
            tokens: [sentences x beam, step + 1], the hypotheses.
            sentences: the numbers in the batch of the sentences that are not finished.
        """
        at_limit = step >= (self.max_len_a * self.src_lengths + self.max_len_b).long()
        lprobs[at_limit, :, : self.eos] = -math.inf
        lprobs[at_limit, :, self.eos + 1 :] = -math.inf
        return super().step(step, lprobs, scores, tokens, sentences)


class PatientBeamSearch(LimitedBeamSearch):
    """Keeps the last slot among a sentence's finished hypotheses free until one ends in the lead.

    fairseq stops once `beam` hypotheses have ended, even if a far better one is a token from its end. The runners-up
    of an anchored model often skip a token, and so end first.
    """

    def step(
        self,
        step: int,
        lprobs: Tensor,
        scores: Tensor | None,
        tokens: Tensor | None = None,
        sentences: Tensor | None = None,
    ) -> Candidates:
        assert sentences is not None
        candidate_scores, candidate_tokens, origins = super().step(step, lprobs, scores, tokens, sentences)
        beam = lprobs.shape[1]
        if step == 0:
            self._free_slots = sentences.new_full(sentences.shape, beam - 1)
        # fairseq finishes a hypothesis only if it is among the best `beam` candidates.
        ending = (candidate_tokens[:, :beam] == self.eos) & (candidate_scores[:, :beam] > -math.inf)
        free_slots = self._free_slots[sentences]
        leader_ends = ending[:, 0]
        free_slots = torch.where(leader_ends, free_slots + 2 * beam, free_slots)  # from then on, enough for all
        refused = ending & (ending.cumsum(1) > free_slots[:, None])
        candidate_scores[:, :beam][refused] = -math.inf
        self._free_slots[sentences] = free_slots - (ending & ~refused).sum(1)
        return candidate_scores, candidate_tokens, origins


def adapt(generator: SequenceGenerator, max_len_a: float, max_len_b: int, never_written: list[int]) -> None:
    """Give one of fairseq's generators the length limit, and keep it from choosing the tokens `never_written`.

    A forced prefix may still hold such a token, as a BART's does with <s>.
    """
    generator.max_len_a = max_len_a
    generator.max_len_b = max_len_b
    if type(generator.search) is BeamSearch:
        is_anchored = any(isinstance(model, AnchoredBert) for model in generator.model.models)
        search_class = PatientBeamSearch if is_anchored else LimitedBeamSearch
        generator.search = search_class(generator.tgt_dict, max_len_a, max_len_b)
        generator.should_set_src_lengths = True
    generator.token_indices_to_suppress = torch.tensor(never_written)


def forget_beam(model: BaseFairseqModel) -> None:
    """Reset the beam size that fairseq's generator leaves on a BART model, which then fails in any other use."""
    if hasattr(model, "set_beam_size"):
        model.set_beam_size(1)
