"""The branches that wait to be opened, the outputs that are finished, and the rules that end a sentence's search."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from .paths import Paths
from .reach import GreedyOutputs, Reach

# The budget of a search for one output, in nodes: the tokens that the decoder is run on.
BUDGET_PER_TOKEN, BUDGET_PER_SENTENCE = 12, 60
_PHRASE_TOKENS = 4


def fresh_tokens(source: Sequence[int]) -> int:
    """How many tokens earn a search its budget: those that don't end a phrase that the `source` has had before.

    In repeated text a model loses its place, and is unsure at each turn, to no purpose.
    """
    return len(set(zip_longest(*(source[shift:] for shift in range(_PHRASE_TOKENS)))))


class Frontier:
    """The branches of a batch with these `guides`. The other arguments are those of `SearchSettings`."""

    def __init__(
        self, guides: list[list[int]], greedy: GreedyOutputs, eos: int, beam: int, nbest: int, reach: Reach
    ) -> None:
        self.eos, self.beam, self.nbest = eos, beam, nbest
        self.finished = self._branches = Paths.roots(0, eos)
        self._sources = len(guides)
        self._greedy = greedy if reach.hopeful else None
        self._bounds = np.full(len(guides), float(reach.bound))
        self._nodes_left = nbest * (BUDGET_PER_TOKEN * np.array(list(map(fresh_tokens, guides))) + BUDGET_PER_SENTENCE)

    def is_within_reach(self, paths: Paths) -> np.ndarray:
        """Which of the `paths` to follow. One that has run away is only a last resort."""
        is_within = paths.regret <= self._bounds[paths.owner]
        if self._greedy:
            is_within |= self._greedy.are_hopeful(paths)
        return is_within & ~paths.has_run_away

    def add(self, branches: Paths, spent: np.ndarray) -> None:
        """Note the `branches` of a pass, in which each source has `spent` [S] this many nodes."""
        self._branches += branches
        self._nodes_left -= spent

    def open(self) -> Paths:
        """Take out the branches for the next pass, least regret first. A source that gets none is done."""
        is_due = self._due_branches()
        while (ends := is_due & (self._branches.token == self.eos)).any():
            self.finished += self._branches[ends]
            self._branches = self._branches[~ends]
            is_due = self._due_branches()

        branches, is_over_budget = self._branches, self._nodes_left <= 0
        widths = np.where(is_over_budget, self.nbest, self.beam)
        is_due &= branches.regret < self._cutoffs(widths)[branches.owner]
        is_opened = branches.ranks(is_due) < widths[branches.owner]

        open_counts = branches.count_by_owner(is_opened, self._sources)
        is_done, has_its_last_paths = open_counts == 0, is_over_budget & (open_counts == widths)
        is_dropped = is_done[branches.owner] | (has_its_last_paths[branches.owner] & ~branches.has_run_away)
        self._branches = branches[~is_opened & ~is_dropped]
        return branches[is_opened]

    def _due_branches(self) -> np.ndarray:
        """Which branches are within reach. A source that has none, and too few outputs, reaches further."""
        branches = self._branches
        is_due = self.is_within_reach(branches)
        missing = self.nbest - np.bincount(self.finished.owner, minlength=self._sources)
        is_stuck = (missing > 0) & (branches.count_by_owner(is_due, self._sources) == 0)
        is_needed = branches.ranks(is_stuck[branches.owner]) < missing[branches.owner]
        widens = is_needed & ~branches.has_run_away
        np.maximum.at(self._bounds, branches.owner[widens], branches.regret[widens])
        return is_due | is_needed

    def _cutoffs(self, widths: np.ndarray) -> np.ndarray:
        """For each source, the regret from which no branch is opened. As in beam search, enough outputs end it."""
        finished = self.finished
        is_last = finished.ranks(~finished.has_run_away) == widths[finished.owner] - 1
        cutoffs = np.full(self._sources, np.inf)
        cutoffs[finished.owner[is_last]] = finished.regret[is_last]
        return cutoffs
