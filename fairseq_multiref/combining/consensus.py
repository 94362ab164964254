"""`--rerank consensus`: a vote on single edits, over the n-best lists of all edit levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ..errors import InputError
from ..text.edits import apply_edits, edits_between
from .candidates import Candidate, Proposals
from .voting import Vote, edits_of

# Chosen on CoNLL-13 and JFLEG dev.
THRESHOLD = 0.65
TEMPERATURE = 0.5
LIKENESS_WEIGHT = 0.8


def _shares(candidates: Sequence[Candidate]) -> list[float]:
    """Each candidate's part of the vote. The levels have equal parts, which their candidates share by probability."""
    levels = [list(group) for _, group in groupby(candidates, lambda candidate: candidate.level)]
    shares = []
    for level in levels:
        log_probabilities = [candidate.score * candidate.tokens for candidate in level]
        best = max(log_probabilities)
        weights = [math.exp((log_probability - best) / TEMPERATURE) for log_probability in log_probabilities]
        shares += [weight / sum(weights) / len(levels) for weight in weights]
    return shares


@dataclass(frozen=True)
class Consensus:
    """A chooser that makes the edits whose support is above `threshold`. Edits are of characters if `chinese`."""

    chinese: bool
    threshold: float = THRESHOLD

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError("--consensus-threshold must be from 0 to 1")

    def _units(self, text: str) -> list[str]:
        if self.chinese:
            return list(text)
        return [word + " " for word in text.split()]

    def __call__(self, proposals: Proposals) -> list[str]:
        """The source with the winning edits, and then the candidates' texts, best first.

        A candidate gains by each of its edits that is above the threshold, and loses by each that is below.
        """
        units = self._units(proposals.source)
        ballots = {}
        for candidate in proposals.candidates:
            ballots[candidate.text] = [(edit,) for edit in edits_between(units, self._units(candidate.text))]
        separator = "" if self.chinese else " "
        vote = Vote("".join(units), separator, [ballots[candidate.text] for candidate in proposals.candidates])
        support = vote.support(_shares(proposals.candidates), LIKENESS_WEIGHT)
        merged = apply_edits(vote.source, edits_of(vote.winners(support, self.threshold)))
        ranked = sorted(ballots, key=lambda text: sum(self.threshold - support[change] for change in ballots[text]))
        return [merged.removesuffix(separator), *ranked]
