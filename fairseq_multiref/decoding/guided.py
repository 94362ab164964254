"""Guided search over one sentence: check drafts copied from the source, and branch only where the model is unsure.

A hypothesis's regret is the sum of its tokens' shortfalls from the best log-probability at their positions. The
greedy output has none. The search follows every hypothesis whose regret is within a bound, until it has rejoined the
source where a clearly better one passed before: from there on, it would only copy the same tokens.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from .drafts import Drafter

LONGEST_DRAFT = 12
SIDE_DRAFT = 4  # for hypotheses with regret, most of which are soon beaten
REJOINED = 3  # equal last tokens, at the same place in the source
MARGIN = 0.2  # in nats

Choices = list[tuple[list[float], list[int]]]  # at each position, the best log-probabilities and their tokens


@dataclass(slots=True)
class Hypothesis:
    """`tokens` begin with the decoder's start token. All but the last have a cached node; all but the first a score.

    `place` is where in the source its last token is expected to be.
    """

    tokens: list[int]
    scores: list[float]
    nodes: list[int]
    regret: float
    place: int


class _Branch(NamedTuple):
    """One more token after the first `length` of `trunk`. Few branches are ever built into hypotheses."""

    regret: float
    order: int
    trunk: Hypothesis
    length: int
    token: int
    score: float

    def build(self) -> Hypothesis:
        trunk, length = self.trunk, self.length
        tokens, scores = [*trunk.tokens[:length], self.token], [*trunk.scores[: length - 1], self.score]
        return Hypothesis(
            tokens, scores, trunk.nodes[:length], self.regret, trunk.place + length + 1 - len(trunk.tokens)
        )


class Search:
    """Call `propose`, run the model on what it gives, and pass each result to `absorb`, until nothing is proposed."""

    def __init__(
        self, guide: list[int], eos: int, limit: int, beam: int, nbest: int, bound: float, by_mean: bool
    ) -> None:
        """`limit` is the most tokens before the end token. `by_mean` says that outputs are ranked by mean score."""
        self.drafter, self.eos, self.limit = Drafter(guide), eos, limit
        self.beam, self.nbest, self.bound = beam, nbest, bound
        self.prunes = by_mean and nbest == 1 < beam
        self.finished: list[Hypothesis] = []
        self._beaten: list[Hypothesis] = []
        self._open = [Hypothesis([eos], [], [], 0.0, 0)]
        self._branches: list[_Branch] = []
        self._order = count()
        self._leaders: dict[tuple[int, ...], tuple[float, int]] = {}  # the best total score and its length

    def _is_beaten(self, hypothesis: Hypothesis) -> bool:
        """Outputs are ranked by mean score, so a difference in length is worth that many mean scores."""
        key = hypothesis.place, *hypothesis.tokens[-REJOINED:]
        total, length = sum(hypothesis.scores), len(hypothesis.scores)
        best, best_length = self._leaders.get(key, (-math.inf, length))
        lead = total / length * best_length - best
        if lead > 0:
            self._leaders[key] = total, length
        return lead < -MARGIN and hypothesis.regret > 0

    def _advance(self) -> None:
        """Open the branches of least regret. Past the bound, go on only while the n-best list is short."""
        while self._branches and len(self._open) < self.beam:
            if self._branches[0].regret > self.bound:
                if self._open or len(self.finished) >= self.nbest:
                    break
                self.bound = self._branches[0].regret
            hypothesis = heapq.heappop(self._branches).build()
            (self.finished if hypothesis.tokens[-1] == self.eos else self._open).append(hypothesis)
        # As in beam search, what didn't fit is dropped, and enough finished hypotheses end the search.
        if len(self._open) == self.beam:
            self._branches.clear()
        if len(self.finished) >= self.beam:
            worst = sorted(map(attrgetter("regret"), self.finished))[self.beam - 1]
            self._open = [hypothesis for hypothesis in self._open if hypothesis.regret < worst]

    def propose(self) -> list[tuple[Hypothesis, list[int]]]:
        """The open hypotheses, each with a draft of what follows."""
        self._advance()
        proposals = []
        for hypothesis in self._open:
            place = self.drafter.locate(hypothesis.tokens, hypothesis.place)
            hypothesis.place = hypothesis.place if place is None else place
            room = self.limit + 1 - len(hypothesis.tokens)
            longest = SIDE_DRAFT if self.prunes and hypothesis.regret > 0 else LONGEST_DRAFT
            proposals.append((hypothesis, self.drafter.draft(place, min(longest, room))))
        self._open = []
        return proposals

    def absorb(self, trunk: Hypothesis, draft: list[int], first_node: int, choices: Choices) -> None:
        """`choices` follow the hypothesis's last token and each of the draft's, whose nodes start at `first_node`."""
        reach = self.bound if self.nbest == 1 else math.inf
        for step, (scores, tokens) in enumerate(choices):
            trunk.nodes.append(first_node + step)
            copied = None
            for score, token in zip(scores, tokens, strict=True):
                regret = trunk.regret + (scores[0] - score)
                if not regret <= reach or score == -math.inf:
                    break
                if step < len(draft) and token == draft[step] and regret <= self.bound:
                    copied = score, regret
                else:
                    branch = _Branch(regret, next(self._order), trunk, len(trunk.tokens), token, score)
                    heapq.heappush(self._branches, branch)
            if copied is None:
                self.drafter.note(step, refused=step < len(draft))
                return
            trunk.tokens.append(draft[step])
            trunk.scores.append(copied[0])
            trunk.regret, trunk.place = copied[1], trunk.place + 1
            if self.prunes and self._is_beaten(trunk):
                self._beaten.append(trunk)
                return

    def rejoined(self, best: Hypothesis) -> Iterator[Hypothesis]:
        """The beaten hypotheses, each finished with the tokens and scores that follow its last ones in `best`."""
        for one in self._beaten:
            last = one.tokens[-REJOINED:]
            ends = [end for end in range(REJOINED, len(best.tokens)) if best.tokens[end - REJOINED : end] == last]
            if ends:
                end = min((abs(end - len(one.tokens)), end) for end in ends)[1]
                yield replace(one, tokens=one.tokens + best.tokens[end:], scores=one.scores + best.scores[end - 1 :])
