"""The vote on a sentence's edits, which `--rerank consensus` and `multiref combine` share.

A corpus's F0.5 rises with each edit whose chance of being right is above some threshold, whatever the other edits
are. So the output with the best expected score has just those edits, and may be one that no voter wrote.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import Levenshtein

from ..text.edits import Edit

# Edits that stand or fall together: usually one, but a move is a deletion and an insertion.
Change = tuple[Edit, ...]
# How strongly each change to a sentence is supported, from 0 to 1.
Support = dict[Change, float]


def _overlap(first: Edit, second: Edit) -> bool:
    both_insert_at_one_place = first.start == first.end == second.start == second.end
    return both_insert_at_one_place or (first.start < second.end and second.start < first.end)


def _touch(first: Edit, second: Edit) -> bool:
    return first.start <= second.end and second.start <= first.end


def changes_overlap(first: Change, second: Change) -> bool:
    """Whether the two can't both be applied."""
    return any(_overlap(*edits) for edits in product(first, second))


@dataclass(frozen=True)
class Vote:
    """The changes to `source` that each voter proposes. A voter is a system, or one hypothesis of an edit level.

    In `source` and in the edits, each token is followed by `separator`: a space in English, and nothing in Chinese.
    """

    source: str
    separator: str
    ballots: Sequence[Sequence[Change]]

    @property
    def changes(self) -> list[Change]:
        """Each proposed change, once."""
        return list(dict.fromkeys(change for ballot in self.ballots for change in ballot))

    def likeness(self, change: Change) -> float:
        """The Levenshtein ratio, from 0 to 1, of the old and the new text. For a move it is 0."""
        if len(change) > 1:
            return 0.0
        edit = change[0]
        old = self.source[edit.start : edit.end]
        return Levenshtein.ratio(old.removesuffix(self.separator), edit.replacement.removesuffix(self.separator))

    def support(self, shares: Sequence[float], likeness_weight: float) -> Support:
        """Each change's part of the vote, from 0 to 1. `shares` are the voters' parts, which sum to 1.

        An edit that keeps most of its letters, such as a new ending, is right more often than its vote says. So the
        vote is raised to the power 1 - `likeness_weight` * likeness.
        """
        votes: dict[Change, float] = defaultdict(float)
        for ballot, share in zip(self.ballots, shares, strict=True):
            for change in ballot:
                votes[change] += share
        return {change: min(vote, 1) ** (1 - likeness_weight * self.likeness(change)) for change, vote in votes.items()}

    def _conflict(self, first: Change, second: Change) -> bool:
        """Changes side by side may be two repairs of one error, unless some voter made both."""
        if not any(_touch(*edits) for edits in product(first, second)):
            return False
        made_together = any(first in ballot and second in ballot for ballot in self.ballots)
        return not made_together

    def winners(self, support: Support, threshold: float) -> list[Change]:
        """The changes whose support is above the threshold. Of two that conflict, the better supported one wins."""
        winners: list[Change] = []
        for change in sorted(support, key=support.__getitem__, reverse=True):
            if support[change] > threshold and not any(self._conflict(change, winner) for winner in winners):
                winners.append(change)
        return winners


def edits_of(changes: Sequence[Change]) -> list[Edit]:
    """The changes' edits, in the order of the text."""
    return sorted(edit for change in changes for edit in change)
