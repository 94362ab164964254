"""The passes of guided search over a batch."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...network.tree.growing import NO_TOKEN, TokenTree
from ...network.tree.nodes import NodePlan
from ..results import ScoredTokens
from .drafts import LONGEST_DRAFT, RECENT_TOKENS, Drafter, loop_periods
from .frontier import Frontier
from .paths import Paths
from .reach import GreedyOutputs, Reach
from .rejoining import REJOINED_TOKENS, Places

SIDE_DRAFT = 2  # for paths with regret that have yet to rejoin the source, where most of them are beaten
RUNAWAY_TOKENS = 8  # a loop has run away once the output is this much longer than the source


class Choices(NamedTuple):
    """The best tokens that could come next at each of N nodes, and their log-probabilities. Both are [N, K]."""

    tokens: np.ndarray
    scores: np.ndarray  # minus infinity for a token that is not allowed


# Runs the model on new nodes. The mask [N] says after which of them only the end token is allowed.
type Predict = Callable[[NodePlan, np.ndarray], Choices]


class SearchSettings(NamedTuple):
    """How to search.

    Attributes:
        eos: the end token, which is also the decoder's start token.
        beam: the most paths of a source that are open at once.
        nbest: how many outputs are wanted. The reach is widened until there are that many.
        reach: which branches to open.
        by_mean: whether outputs will be ranked by their tokens' mean score, which the dropping of rejoined paths
            assumes.
        min_len: the fewest tokens before the end token.
    """

    eos: int
    beam: int
    nbest: int
    reach: Reach
    by_mean: bool = True
    min_len: int = 1

    @property
    def drops_rejoined(self) -> bool:
        return self.by_mean and self.nbest == 1 and self.beam > 1

    @property
    def most_regret_noted(self) -> float:
        """An n-best list may need the reach widened, so then no branch is too poor to be noted."""
        return self.reach.most_regret if self.nbest == 1 else math.inf


class _Rows:
    """The N nodes of a pass, in a row for each of R paths: its last token, and then its draft from `drafts`.

    Attributes:
        paths, steps: [N], the number of each node's path, and the node's place in that path's row.
        drafted: [N], the token that follows each node in its row, or NO_TOKEN at the row's end.
    """

    def __init__(self, drafts: np.ndarray) -> None:
        self._is_node = np.insert(drafts != NO_TOKEN, 0, True, axis=1)
        self.paths, self.steps = np.nonzero(self._is_node)
        self.drafted = np.insert(drafts, drafts.shape[1], NO_TOKEN, axis=1)[self._is_node]

    def sums_before(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of the `values` [N] of the nodes before it in its row."""
        grid = np.zeros((self._is_node.shape[0], self._is_node.shape[1] + 1))
        grid[self.paths, self.steps + 1] = values
        return grid.cumsum(1)[self.paths, self.steps]

    def reached(self, passed_nodes: np.ndarray) -> np.ndarray:
        """Which nodes [N] are reached, if each row goes on only after the `passed_nodes`."""
        stops = np.ones(len(self.paths))
        stops[passed_nodes] = 0
        return self.sums_before(stops) == 0


class Search:
    """A search of one batch. Call `run`, and then `outputs`.

    Args:
        guides: the sources, as `Drafter` takes them.
        limits: [S], the most tokens that each source's outputs may have before the end token.
        settings: how to search.
    """

    def __init__(self, guides: list[list[int]], limits: np.ndarray, settings: SearchSettings) -> None:
        self.limits, self.settings = limits, settings
        self.tree = TokenTree()
        self._totals = np.empty(0)  # the log-probability of the path to each of the tree's nodes
        self._drafter = Drafter(guides)
        self._greedy = GreedyOutputs(self._drafter.lengths, limits.max() + 1)
        self._frontier = Frontier(guides, self._greedy, settings.eos, settings.beam, settings.nbest, settings.reach)
        self._places = Places(self.tree)
        self._beaten = Paths.roots(0, settings.eos)

    def run(self, predict: Predict) -> None:
        """Search until every source is done. Each pass calls `predict` once."""
        paths = Paths.roots(len(self.limits), self.settings.eos)
        while len(paths):
            paths, drafts = self._draft(paths)
            plan = self.tree.add(paths.owner, paths.parent, np.column_stack([paths.token, drafts]))
            limits = self.limits[paths.owner]
            is_at_limit = plan.positions >= limits[plan.paths]
            must_end = is_at_limit | paths.has_run_away[plan.paths]
            choices = predict(plan, must_end)
            with np.errstate(invalid="ignore"):  # a damaged model's scores are not numbers, and give no branches
                self._absorb(paths, _Rows(drafts), choices)
            paths = self._frontier.open()

    def _draft(self, paths: Paths) -> tuple[Paths, np.ndarray]:
        """The `paths` with their true positions and any loop noted, and their drafts [R, LONGEST_DRAFT]."""
        settings = self.settings
        recent = paths.last_tokens(self.tree, RECENT_TOKENS)
        periods = loop_periods(recent)
        runaway_lengths = np.maximum(self._drafter.lengths[paths.owner] + RUNAWAY_TOKENS, settings.min_len)
        # Greedy search is left to go on, so that its output is always that of fairseq's.
        has_run_away = (periods > 0) & (paths.length >= runaway_lengths) & (settings.beam > 1)
        paths = replace(paths, position=self._drafter.locate(paths, recent), has_run_away=has_run_away)
        copied = self._drafter.copied_lengths(paths, recent)
        drafts = self._drafter.draft(paths, recent, periods, copied)

        may_be_beaten = settings.drops_rejoined & (paths.regret > 0) & (copied < REJOINED_TOKENS)
        room = np.where(has_run_away, 0, self.limits[paths.owner] - paths.length)
        longest = np.minimum(np.where(may_be_beaten, SIDE_DRAFT, LONGEST_DRAFT), room)
        return paths, np.where(np.arange(LONGEST_DRAFT) < longest[:, None], drafts, NO_TOKEN)

    def _absorb(self, paths: Paths, rows: _Rows, choices: Choices) -> None:
        """Follow each path's draft for as long as it is within reach, and note the branches along the way."""
        children, nodes = self._children(paths, rows, choices)
        self._greedy.add(children[children.regret == 0])
        is_drafted = children.token == rows.drafted[nodes]

        # A draft ends at its first token that is out of reach, or else at the first that is beaten.
        is_followed = self._frontier.is_within_reach(children)
        is_followed &= rows.reached(nodes[is_drafted & is_followed])[nodes]
        is_beaten = self._beaten_among(children, is_followed)
        is_reached = rows.reached(nodes[is_drafted & is_followed & ~is_beaten])
        is_accepted = is_reached[nodes] & is_drafted & is_followed

        sources, owners = len(self.limits), paths.owner[rows.paths]
        accepted = children.count_by_owner(is_accepted, sources)
        checked = np.bincount(owners[is_reached & (rows.drafted != NO_TOKEN)], minlength=sources)
        self._drafter.record(accepted, refused=checked - accepted)
        self._beaten += children[is_reached[nodes] & is_beaten]
        is_branch = is_reached[nodes] & ~is_accepted & ~is_beaten
        self._frontier.add(children[is_branch], spent=np.bincount(owners, minlength=sources))

    def _beaten_among(self, paths: Paths, among: np.ndarray) -> np.ndarray:
        """Which of the `paths` that the mask selects have rejoined a better one. A finished path is never dropped."""
        is_beaten = np.zeros(len(paths), bool)
        if self.settings.drops_rejoined:
            goes_on = among & (paths.token != self.settings.eos)
            is_beaten[goes_on] = self._places.visit(paths[goes_on], self._greedy.expected_means())
        return is_beaten

    def _children(self, paths: Paths, rows: _Rows, choices: Choices) -> tuple[Paths, np.ndarray]:
        """The paths that the `choices` make of a pass's N nodes, unless they are hopeless, and each one's node."""
        best_scores = choices.scores.max(1)
        drafted_scores = np.where(choices.tokens == rows.drafted[:, None], choices.scores, -np.inf).max(1)
        totals = paths.total[rows.paths] + rows.sums_before(drafted_scores)
        regrets = paths.regret[rows.paths] + rows.sums_before(best_scores - drafted_scores)
        first_node = len(self._totals)
        self._totals = np.concatenate([self._totals, totals])

        child_regrets = regrets[:, None] + (best_scores[:, None] - choices.scores)  # [N, K]
        nodes, ranks = np.nonzero(np.isfinite(child_regrets) & (child_regrets <= self.settings.most_regret_noted))
        origins, added = paths[rows.paths[nodes]], rows.steps[nodes] + 1
        children = replace(
            origins,
            parent=first_node + nodes,
            token=choices.tokens[nodes, ranks],
            length=origins.length + added,
            total=totals[nodes] + choices.scores[nodes, ranks],
            regret=child_regrets[nodes, ranks],
            position=origins.position + added,
        )
        return children, nodes

    def outputs(self) -> list[list[ScoredTokens]]:
        """Each source's finished paths. None is finished if the model's scores are not numbers."""
        return self._by_source(self._frontier.finished)

    def beaten(self) -> list[list[ScoredTokens]]:
        """Each source's paths that were dropped on rejoining a better one."""
        return self._by_source(self._beaten)

    def _by_source(self, paths: Paths) -> list[list[ScoredTokens]]:
        # The roots hold the start token, which is no part of an output. The paths' last tokens are not in the tree.
        nodes = np.pad(self.tree.paths(paths.parent), [(0, 0), (0, 1)]).clip(min=0)  # padding reads the first root
        tokens, totals = self.tree.tokens[nodes], self._totals[nodes]
        ends = np.arange(len(paths)), paths.length
        tokens[ends], totals[ends] = paths.token, paths.total
        rows = zip(paths.owner.tolist(), paths.length.tolist(), tokens[:, 1:], np.diff(totals), strict=True)
        found: list[list[ScoredTokens]] = [[] for _ in self.limits]
        for owner, length, row, scores in rows:
            found[owner].append(ScoredTokens(row[:length].tolist(), scores[:length].tolist()))
        return found
