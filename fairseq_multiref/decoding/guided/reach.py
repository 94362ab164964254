"""Which branches guided search opens: those that may yet overtake the greedy output.

A branch starts behind the greedy output, and can only catch up where that one pays for an unlikely token. After "at",
the model may prefer "the" to "present" by 1.9 nats, and then pay 2.6 for the comma after "the present". So a branch is
*hopeful* if it is behind by no more than some of what the greedy output loses over its next few tokens. Where the model
goes on with confidence, even a close second is not worth opening.
"""

from typing import NamedTuple

import numpy as np

from .paths import Paths

# These were chosen on BEA dev and YACLC dev, for the fewest nodes at 99% agreement with
# beam search. All but the horizon are in nats.
HORIZON = 4  # how many of the greedy output's next tokens count
RECOVERED_SHARE = 0.8  # of their losses, which a branch may hope to avoid
SLACK = 0.6  # a branch this close is always hopeful, since outputs of different lengths are ranked by their mean
MOST_REGRET = 4.0  # no branch is hopeful beyond this
_UNKNOWN_SCORE = -1e9  # lower than any that a model gives


class Reach(NamedTuple):
    """A search opens all branches within `bound` nats of regret, and with `hopeful` the hopeful ones as well."""

    bound: float
    hopeful: bool

    @property
    def most_regret(self) -> float:
        """No branch with more regret is opened."""
        return max(self.bound, MOST_REGRET) if self.hopeful else self.bound


class GreedyOutputs:
    """The scores of a batch's greedy outputs, as far as the search has followed them.

    The sources have `source_lengths` [S], and no output has more than `longest` tokens.
    """

    def __init__(self, source_lengths: np.ndarray, longest: int) -> None:
        count = len(source_lengths)
        self._source_lengths = source_lengths
        self._lengths = np.zeros(count, int)
        self._totals = np.zeros((count, longest + 1))  # the log-probability of each prefix, by its length
        # What a token costs when the model is sure. Label smoothing keeps it below 0.
        self._sure_scores = np.full(count, _UNKNOWN_SCORE)

    def add(self, paths: Paths) -> None:
        """Note these `paths`, which have no regret."""
        owners, lengths = paths.owner, paths.length
        self._totals[owners, lengths] = paths.total
        np.maximum.at(self._lengths, owners, lengths)
        scores = paths.total - self._totals[owners, lengths - 1]
        counts = lengths > 1  # the first token may be a forced <s>, which costs nothing
        np.maximum.at(self._sure_scores, owners[counts], scores[counts])

    def expected_means(self) -> np.ndarray:
        """Each one's mean score per token [S], if the rest of its source is copied with confidence."""
        known = self._lengths
        remaining = (self._source_lengths - known).clip(min=0)
        remaining[known < 2] = 0  # no sure score is known yet
        totals = self._totals[np.arange(len(known)), known] + remaining * self._sure_scores
        return totals / np.maximum(known + remaining, 1)

    def are_hopeful(self, paths: Paths) -> np.ndarray:
        """Whether each of the `paths` may yet overtake its greedy output.

        Tokens that the search has not come to count as sure. So the answer may change to yes in a later pass.
        """
        owners, known = paths.owner, self._lengths[paths.owner]
        start, end = np.minimum(paths.length, known), np.minimum(paths.length + HORIZON, known)
        so_far = self._totals[owners, start]
        behind = so_far * paths.length / start - paths.total  # past its end, the greedy output goes on at its mean
        coming_loss = self._sure_scores[owners] * (end - start) - (self._totals[owners, end] - so_far)
        return (paths.regret <= MOST_REGRET) & (behind <= SLACK + RECOVERED_SHARE * coming_loss)
