"""Voting on single edits, over the n-best lists of all levels.

A corpus's F0.5 rises with each edit whose chance of being right is above some threshold, whatever the other edits
are. So the output with the best expected score has just those edits, and may be one that no level wrote.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import Levenshtein

from ..errors import InputError
from .candidates import Candidate, Proposals

# Chosen on CoNLL-13 and JFLEG dev.
THRESHOLD = 0.65
TEMPERATURE = 0.5
LIKENESS = 0.8


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: tuple[str, ...]


def _edits(old: Sequence[str], new: Sequence[str]) -> Iterator[_Edit]:
    """Neighbouring changes are one edit."""
    for equal, group in groupby(Levenshtein.opcodes(old, new), lambda step: step[0] == "equal"):
        if not equal:
            steps = list(group)
            yield _Edit(steps[0][1], steps[-1][2], tuple(new[steps[0][3] : steps[-1][4]]))


def _shares(candidates: Sequence[Candidate]) -> list[float]:
    """Each level has an equal vote, which its candidates share by their probabilities."""
    by_level = [[one.score * one.tokens for one in own] for _, own in groupby(candidates, lambda one: one.level)]
    weights = [[math.exp((total - max(totals)) / TEMPERATURE) for total in totals] for totals in by_level]
    return [weight / sum(own) / len(weights) for own in weights for weight in own]


def _support(vote: float, old: str, new: str) -> float:
    """An edit that keeps most of its letters, such as a new ending, is right more often than its vote says."""
    return min(vote, 1) ** (1 - LIKENESS * Levenshtein.ratio(old, new))


@dataclass(frozen=True)
class Consensus:
    chinese: bool
    threshold: float = THRESHOLD

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError("--consensus-threshold must be from 0 to 1")

    def _split(self, text: str) -> list[str]:
        return list(text) if self.chinese else text.split()

    def __call__(self, proposals: Proposals) -> list[str]:
        """The text with the edits that pass, then the candidates, by their edits' votes over the threshold."""
        tokens, join = self._split(proposals.source), ("" if self.chinese else " ").join
        edits = {one.text: list(_edits(tokens, self._split(one.text))) for one in proposals.candidates}
        votes: dict[_Edit, float] = defaultdict(float)
        for candidate, share in zip(proposals.candidates, _shares(proposals.candidates), strict=True):
            for edit in edits[candidate.text]:
                votes[edit] += share
        for edit, vote in votes.items():
            votes[edit] = _support(vote, join(tokens[edit.start : edit.end]), join(edit.replacement))
        passed: list[_Edit] = []
        for edit in sorted(votes, key=votes.__getitem__, reverse=True):
            if votes[edit] > self.threshold and all(edit.end < one.start or one.end < edit.start for one in passed):
                passed.append(edit)
        for start, end, replacement in sorted(passed, reverse=True):
            tokens[start:end] = replacement
        ranked = sorted(edits, key=lambda text: sum(self.threshold - votes[edit] for edit in edits[text]))
        return [join(tokens), *ranked]
