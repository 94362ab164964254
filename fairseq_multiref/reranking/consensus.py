"""Edit-level voting over all levels' n-best lists."""

from collections import defaultdict
from dataclasses import dataclass

import Levenshtein

from .candidates import Proposals

Edit = tuple[int, int, tuple[str, ...]]


@dataclass(frozen=True)
class Consensus:
    chinese: bool
    threshold: float = 0.6

    def _edits(self, old: list[str], text: str) -> list[Edit]:
        new = list(text) if self.chinese else text.split()
        return [(a, b, tuple(new[c:d])) for tag, a, b, c, d in Levenshtein.opcodes(old, new) if tag != "equal"]

    def __call__(self, proposals: Proposals) -> list[str]:
        old = list(proposals.source) if self.chinese else proposals.source.split()
        votes: dict[Edit, float] = defaultdict(float)
        for leader in proposals.leaders:
            for edit in self._edits(old, leader.text):
                votes[edit] += 1 / len(proposals.leaders)
        for start, end, new in sorted((edit for edit in votes if votes[edit] > self.threshold), reverse=True):
            old[start:end] = new
        return [("" if self.chinese else " ").join(old), *(leader.text for leader in proposals.leaders)]
