"""Guided search over one sentence: check drafts copied from the source, and branch only where the model is unsure.

A correction mostly copies its source. So each pass of the model extends a path by a *draft*, the source's next few
tokens, and gives the best tokens after each of them. The path follows the draft for as long as the model agrees.

A path's *regret* is the sum of its tokens' shortfalls from the best log-probability at their positions. The greedy
output has none. Wherever the model offers another token, the search notes a *branch*. It opens that in a later pass if
it is within *reach*: `reach.py` says which are. With the source "He go home .", and 1.2 nats of regret within reach:

    pass 1   the draft is "He go home ."   After "He", the model gives "goes" -0.5, "went" -1.2 and "go" -3.0.
             So the path ends there, and leaves two branches: "He goes" with no regret, and "He went" with 0.7.
    pass 2   both are opened. The source has neither word, so there is no draft, and each gains "home".
    pass 3   each is back in the source, checks the draft ".", and finds the end token.

Three things keep the work small. A path is dropped once it has *rejoined* the source where a clearly better one passed
before: from there on, it would only copy the same tokens. A path is dropped once it has *run away*, in a loop that goes
past the source's length. And a sentence that has used up its *budget* goes on with its best path alone.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, zip_longest
from typing import NamedTuple

from .drafts import Drafter, find_loop
from .reach import GreedyOutput, Reach

LONGEST_DRAFT = 11  # with the token before it, a draft fills a whole number of attention's columns
SIDE_DRAFT = 3  # for paths with regret, most of which are soon beaten
REJOINED_TOKENS = 4  # two paths have rejoined if this many last tokens are equal, at the same position in the source
BEATEN_MARGIN = 0.6  # in nats: how far behind a rejoined path must be to be dropped
RUNAWAY_TOKENS = 8  # a loop has run away once the output is this much longer than the source
# The budget of a search for one output, in nodes: the tokens that the decoder is run on.
BUDGET_PER_TOKEN, BUDGET_PER_SENTENCE = 8, 60
_PHRASE_TOKENS = 4  # a token earns no budget if it ends a phrase of this length that the source has had before

# The best tokens that could come next at one node, each as (log-probability, token), best first.
type Choices = list[tuple[float, int]]


@dataclass(slots=True)
class SearchPath:
    """An output, finished or not."""

    tokens: list[int]  # beginning with the decoder's start token
    scores: list[float]  # the log-probability of each token but the first
    total: float  # their sum
    nodes: list[int]  # in the stepper's tree, of the tokens that the model has been run on
    regret: float
    position: int  # where in the drafter's guide the last token is expected to be
    limit: int  # the most tokens that it may have between the start token and the end token


class Proposal(NamedTuple):
    """A request to run the model on the last token of `path`, and on the `draft` after it."""

    path: SearchPath
    draft: list[int]


class _Branch(NamedTuple):
    """One more `token` after the first `length` tokens of `trunk`. Few branches are ever built into paths."""

    regret: float
    order: int  # breaks ties in the heap
    trunk: SearchPath
    length: int
    token: int
    score: float
    total: float

    def build(self) -> SearchPath:
        trunk, length = self.trunk, self.length
        return SearchPath(
            tokens=[*trunk.tokens[:length], self.token],
            scores=[*trunk.scores[: length - 1], self.score],
            total=self.total,
            nodes=trunk.nodes[:length],
            regret=self.regret,
            position=trunk.position + length + 1 - len(trunk.tokens),
            limit=trunk.limit,
        )


def _budget(guide: list[int]) -> int:
    """Repeated text earns nothing. A model loses its place there, and is unsure at each turn, to no purpose."""
    phrases = set(zip_longest(*(guide[shift:] for shift in range(_PHRASE_TOKENS))))
    return BUDGET_PER_TOKEN * len(phrases) + BUDGET_PER_SENTENCE


def _regret(path: SearchPath) -> float:
    return path.regret


class Search:
    """Call `propose`, run the model on what it gives, and pass each result to `absorb`, until nothing is proposed.

    `finished` then holds the outputs.
    """

    def __init__(
        self,
        guide: list[int],
        eos: int,
        limit: int,
        beam: int,
        nbest: int,
        reach: Reach,
        by_mean: bool,
        min_len: int = 1,
    ) -> None:
        """
        Args:
            guide: the source, as `Drafter` takes it.
            eos: the end token, which is also the decoder's start token.
            limit: the most tokens before the end token.
            beam: the most paths that are open at once.
            nbest: how many outputs are wanted. The reach is widened until there are that many.
            reach: which branches to open.
            by_mean: whether outputs will be ranked by their tokens' mean score, which the dropping of rejoined paths
                assumes.
            min_len: the fewest tokens before the end token.
        """
        self.drafter = Drafter(guide)
        self.eos = eos
        self.beam = beam
        self.nbest = nbest
        self.reach = reach
        self.drops_rejoined = by_mean and nbest == 1 and beam > 1
        self.finished: list[SearchPath] = []

        self._open = [SearchPath([eos], [], 0.0, [], regret=0.0, position=0, limit=limit)]
        self._branches: list[_Branch] = []  # a heap, least regret first
        self._order = count()
        self._greedy = GreedyOutput(len(guide))
        self._beaten: list[SearchPath] = []
        self._runaways: list[SearchPath] = []
        self._runaway_length = max(len(guide) + RUNAWAY_TOKENS, min_len)
        self._nodes_left = nbest * _budget(guide)
        # An n-best list may need the reach widened, so then no branch is too poor to be noted.
        self._most_regret_noted = reach.most_regret if nbest == 1 else math.inf
        # For a position in the source and the last tokens there: the best total score so far, and its length.
        self._leaders: dict[tuple[int, ...], tuple[float, int]] = {}

    def propose(self) -> list[Proposal]:
        """The open paths, each with a draft of what follows."""
        self._open_branches()
        if not self._open:
            self._end_runaways()
        proposals = [Proposal(path, self._draft(path)) for path in self._open]
        self._open = []
        self._nodes_left -= sum(1 + len(draft) for _, draft in proposals)
        return proposals

    def _is_within_reach(self, regret: float, length: int, total: float) -> bool:
        """Whether to follow a path with this `regret`, and `length` tokens of this `total` log-probability."""
        if regret <= self.reach.bound:
            return True
        return regret <= self.reach.most_regret and self._greedy.is_hopeful(length, total)

    def _open_branches(self) -> None:
        """Open the branches within reach, least regret first. Go beyond it only while the n-best list is short."""
        is_over_budget = self._nodes_left <= 0
        width = self.nbest if is_over_budget else self.beam
        waiting = []
        while self._branches and len(self._open) < width:
            branch = heapq.heappop(self._branches)
            if not self._is_within_reach(branch.regret, branch.length, branch.total):
                if self._open or len(self.finished) + len(self._runaways) >= self.nbest:
                    waiting.append(branch)
                    if branch.regret > self.reach.most_regret:
                        break
                    continue
                self.reach = self.reach._replace(bound=branch.regret)
            path = branch.build()
            if path.tokens[-1] == self.eos:
                self.finished.append(path)
            elif self._has_run_away(path):
                self._runaways.append(path)
            else:
                self._open.append(path)
        for branch in waiting:
            heapq.heappush(self._branches, branch)
        if is_over_budget and len(self._open) == width:
            self._branches.clear()
        # As in beam search, enough finished paths end the search.
        if len(self.finished) >= width:
            worst = sorted(map(_regret, self.finished))[width - 1]
            self._open = [path for path in self._open if path.regret < worst]

    def _has_run_away(self, path: SearchPath) -> bool:
        """Greedy search is left to go on, so that its output is always that of fairseq's."""
        return self.beam > 1 and len(path.tokens) > self._runaway_length and bool(find_loop(path.tokens))

    def _end_runaways(self) -> None:
        """If too few paths have finished, open the best of those that ran away, for their end tokens only."""
        self._runaways.sort(key=_regret)
        for path in self._runaways[: max(0, self.nbest - len(self.finished))]:
            self._open.append(replace(path, limit=len(path.tokens) - 1))
        self._runaways.clear()

    def _draft(self, path: SearchPath) -> list[int]:
        position = self.drafter.locate(path.tokens, path.position)
        if position is not None:
            path.position = position
        longest = SIDE_DRAFT if self.drops_rejoined and path.regret > 0 else LONGEST_DRAFT
        longest = min(longest, path.limit + 1 - len(path.tokens))
        return self.drafter.draft(path.tokens, position, longest)

    def absorb(self, proposal: Proposal, first_node: int, choices: list[Choices]) -> None:
        """Take the model's results for one proposal.

        `choices` follow the path's last token and then each of the draft's, whose nodes are numbered from `first_node`.
        """
        path, draft = proposal
        for step, node_choices in enumerate(choices):
            path.nodes.append(first_node + step)
            drafted = draft[step] if step < len(draft) else None
            if not self._extend(path, node_choices, drafted):
                self.drafter.record(accepted=step, refused=drafted is not None)
                return
            if self.drops_rejoined and self._is_beaten(path):
                self._beaten.append(path)
                return

    def _extend(self, path: SearchPath, choices: Choices, drafted: int | None) -> bool:
        """Note the branches at the end of `path`. Add the `drafted` token if it is within reach, and say so."""
        length, best_score = len(path.tokens), choices[0][0]
        if path.regret == 0 and length > self._greedy.length:
            self._greedy.add(best_score)
        accepted = None
        for score, token in choices:
            regret, total = path.regret + (best_score - score), path.total + score
            if math.isnan(regret) or regret > self._most_regret_noted or score == -math.inf:
                break
            if token == drafted and self._is_within_reach(regret, length, total):
                accepted = token, score, regret
            else:
                heapq.heappush(self._branches, _Branch(regret, next(self._order), path, length, token, score, total))
        if accepted is None:
            return False
        token, score, path.regret = accepted
        path.total += score
        path.tokens.append(token)
        path.scores.append(score)
        path.position += 1
        return True

    def _is_beaten(self, path: SearchPath) -> bool:
        """Whether a clearly better path has been at the same position with the same last tokens."""
        key = path.position, *path.tokens[-REJOINED_TOKENS:]
        total, length = path.total, len(path.scores)
        if key not in self._leaders:
            self._leaders[key] = total, length
            return False
        leader_total, leader_length = self._leaders[key]
        # Outputs are ranked by mean score, so each further token may cost that much.
        lead = total - leader_total - self._greedy.expected_mean * (length - leader_length)
        if lead > 0:
            self._leaders[key] = total, length
        return lead < -BEATEN_MARGIN and path.regret > 0

    def rejoined(self, best: SearchPath) -> Iterator[SearchPath]:
        """The beaten paths, each finished with the tokens and scores that follow its last ones in `best`."""
        for path in self._beaten:
            last = path.tokens[-REJOINED_TOKENS:]
            ends = [
                end
                for end in range(REJOINED_TOKENS, len(best.tokens))
                if best.tokens[end - REJOINED_TOKENS : end] == last
            ]
            if ends:
                _, end = min((abs(end - len(path.tokens)), end) for end in ends)
                scores = path.scores + best.scores[end - 1 :]
                yield replace(path, tokens=path.tokens + best.tokens[end:], scores=scores, total=sum(scores))
