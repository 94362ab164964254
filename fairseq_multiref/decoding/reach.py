"""Which branches guided search opens: those that may yet overtake the greedy output.

A branch starts behind the greedy output, and can only catch up where that one pays for an unlikely token. After "at",
the model may prefer "the" to "present" by 1.9 nats, and then pay 2.6 for the comma after "the present". So a branch is
*hopeful* if it is behind by no more than some of what the greedy output loses over its next few tokens. Where the model
goes on with confidence, even a close second is not worth opening.
"""

import math
from typing import NamedTuple

# These were chosen on BEA dev, FCE and held-out Chinese training data, for the fewest nodes at 99% agreement with
# beam search. All but the horizon are in nats.
HORIZON = 4  # how many of the greedy output's next tokens count
RECOVERED_SHARE = 0.6  # of their losses, which a branch may hope to avoid
SLACK = 0.6  # a branch this close is always hopeful, since outputs of different lengths are ranked by their mean
MOST_REGRET = 3.0  # no branch is hopeful beyond this


class Reach(NamedTuple):
    """A search opens all branches within `bound` nats of regret, and with `hopeful` the hopeful ones as well."""

    bound: float
    hopeful: bool

    @property
    def most_regret(self) -> float:
        """No branch with more regret is opened."""
        return max(self.bound, MOST_REGRET) if self.hopeful else self.bound


class GreedyOutput:
    """The scores of the greedy output of a source of `source_length` tokens, as far as the search has followed it."""

    def __init__(self, source_length: int) -> None:
        self.length = 0
        self._source_length = source_length
        self._totals = [0.0]  # the log-probability of each of its prefixes
        self._sure_score = -math.inf  # what a token costs when the model is sure. Label smoothing keeps it below 0

    def add(self, score: float) -> None:
        """Note the log-probability of its next token."""
        self._totals.append(self._totals[-1] + score)
        self.length += 1
        if self.length > 1 and score > self._sure_score:  # the first may be a forced <s>, which costs nothing
            self._sure_score = score

    @property
    def expected_mean(self) -> float:
        """Its mean score per token, if the rest of the source is copied with confidence."""
        remaining = self._source_length - self.length
        if remaining <= 0 or self.length < 2:
            return self._totals[-1] / self.length
        return (self._totals[-1] + remaining * self._sure_score) / self._source_length

    def is_hopeful(self, length: int, total: float) -> bool:
        """Whether a path of `length` tokens, with this `total` log-probability, may yet overtake the greedy output.

        Tokens that the search has not come to count as sure. So the answer may change to yes in a later pass.
        """
        totals, known = self._totals, self.length
        if length >= known:
            return totals[known] / known * length - total <= SLACK
        end = min(length + HORIZON, known)
        coming_loss = self._sure_score * (end - length) - (totals[end] - totals[length])
        return totals[length] - total <= SLACK + RECOVERED_SHARE * coming_loss
