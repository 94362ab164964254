"""Guided search over one sentence, under the constraint of its fixed spans.

As in `guided`, a path's regret is the sum of its tokens' shortfalls from the model's best token. Here even the best
path has regret, because the model would rather not write the fixed tokens. How much depends on the words before them:
"Document" is far more likely after "This" than after "These". So a path is judged, not against zero, but against the
least regret with which any path has come a few words further. Shortly before an improbable span, that admits
alternatives that the free search never looks at, and the one that agrees with the span wins.

Two kinds of edit must be clearly more probable than a copy, and so pay `EDIT_PENALTY`. One is an edit that the free
output doesn't have: "The GPU" for "Both GPU" makes the span more probable, but changes the meaning. The other is an
edit that the free output has shortly after a span that it changed, which is often the other half of that change: made
to write "Both Party" for "Both parties", the model still gives "agree" half of its probability. Next to the span, that
kind pays twice.
"""

import math
from itertools import zip_longest
from typing import NamedTuple

from ..guided.drafts import LONGEST_DRAFT
from ..guided.frontier import fresh_tokens
from .constraint import Constraint
from .steps import Step, TokenScores

DRAFT_AFTER_EDIT, SIDE_DRAFT = 2, 3  # in tokens. Most drafts after an edit fail, and most side paths are soon dropped
_CLOSE = 0.6  # in nats: a path that is further behind the best one is a side path
NEAR_WORDS = 5  # how far a span's influence on other edits is taken to reach
ADJACENT_WORDS = 1.5  # about the word after the span, since words are counted by their mean number of tokens
EDIT_PENALTY = 2.5  # in nats
MIN_WIDTH = 5  # even greedy search must look at alternatives here
# In nodes. Past its budget a search opens only alternatives that copy the source. At the second limit, it stops.
BUDGET_PER_TOKEN, MOST_PER_TOKEN = 4, 12
_SPARE_TOKENS = 10  # added to the source's length in the budget, so that a short sentence is searched in full


class _Alternative(NamedTuple):
    """A token that could follow `parent`, but was not the best there. Few are ever checked against the constraint."""

    parent: Step
    token: int
    regret: float


class FixedSearch:
    """Call `propose`, run the model on what it gives, and pass each result to `absorb`, until nothing is proposed.

    `finished` then holds the last step of each whole output. A plain copy of the source is always among them.
    """

    def __init__(self, constraint: Constraint, eos: int, limit: int, beam: int, nbest: int, bound: float) -> None:
        """`limit` is the most tokens before the end token, and `bound` the most regret above the best path's."""
        self.constraint = constraint
        self.limit = limit
        self.width = max(beam, MIN_WIDTH)
        self.nbest = nbest
        self.bound = bound
        self.finished: list[Step] = []

        size = len(constraint.source)
        self._root = Step(None, eos, 0.0, 0.0, constraint.start, position=0, length=0)
        self._open = [self._root]  # paths that go on in any case, unless they have fallen behind
        self._alternatives: list[_Alternative] = []
        self._least_regret = [math.inf] * (size + 1)  # of the paths that have reached each position
        self._copy_regret = math.inf
        self._tokens_per_word = size / max(1, constraint.word_count)
        self._horizons = self._find_horizons()
        self._budget = nbest * BUDGET_PER_TOKEN * (fresh_tokens(constraint.source) + _SPARE_TOKENS)
        self._most_spent = nbest * MOST_PER_TOKEN * (size + _SPARE_TOKENS)
        self._spent = 0

    def _find_horizons(self) -> list[int]:
        """For each position in the source, the one at which a path from there is compared with the others.

        Fixed tokens don't count towards the distance, and a horizon is never inside a span or right at its end: the
        token after a span is costly too, when the model wanted to go on with the word.
        """
        size = len(self.constraint.source)
        distance = math.ceil(NEAR_WORDS * self._tokens_per_word)
        is_fixed = [False] * (size + 1)
        for start, end in self.constraint.ranges:
            is_fixed[start : end + 1] = [True] * (end + 1 - start)
        stops = [position for position in range(size) if not is_fixed[position]]
        horizons, passed = [], 0
        for position in range(size + 1):
            horizons.append(stops[passed + distance] if passed + distance < len(stops) else size)
            if not is_fixed[position]:
                passed += 1
        return horizons

    def _is_competitive(self, position: int, regret: float) -> bool:
        """Whether a path that has this regret at this position may still be among the best."""
        if self.nbest > 1 and len(self.finished) < self.nbest:
            return True
        return regret <= min(self._least_regret[self._horizons[position]], self._copy_regret) + self.bound

    def _child(self, parent: Step, token: int) -> Step | None:
        """The path with one more token, or None if the constraint refuses it. `_set_score` completes it."""
        progress = self.constraint.advance(parent.progress, token)
        if progress is None:
            return None
        position = self.constraint.position(progress)
        is_copy = token == self._expected_token(parent)
        return Step(parent, token, -math.inf, math.inf, progress, position, parent.length + 1, is_copy)

    def _penalized_score(self, parent: Step, token: int) -> float:
        """The token's log-probability, less the penalty if it starts an edit that the constraint may have caused."""
        score = parent.next_scores[token]
        if not parent.is_copy or token == self._expected_token(parent):
            return score
        if not self.constraint.was_written_freely(parent.token, token):
            return score - EDIT_PENALTY
        ends = [end for _, end in self.constraint.contested_ranges if end <= parent.position]
        words_after_span = (parent.position - ends[-1]) / self._tokens_per_word if ends else math.inf
        if words_after_span < ADJACENT_WORDS:
            return score - 2 * EDIT_PENALTY
        if words_after_span < NEAR_WORDS:
            return score - EDIT_PENALTY
        return score

    def _set_score(self, step: Step) -> None:
        """Fill in a step's total and regret, from the model's results at its parent."""
        assert step.parent is not None
        score = self._penalized_score(step.parent, step.token)
        step.total = step.parent.total + score
        step.regret = step.parent.regret + max(step.parent.next_scores.values()) - score

    def _expected_token(self, step: Step) -> int:
        return self.constraint.expected_token(step.progress, step.position)

    def needed_tokens(self, step: Step) -> tuple[int, int]:
        """The tokens whose log-probabilities after `step` the search needs, however low they are."""
        return self._expected_token(step), self.constraint.span_token(step.progress)

    def _draft(self, step: Step, longest: int) -> list[Step]:
        """`step`, and then up to `longest` tokens copied from the source, but not its end token."""
        steps = [step]
        while len(steps) <= longest:
            child = self._child(steps[-1], self._expected_token(steps[-1]))
            if child is None or self.constraint.is_finished(child.progress):
                break
            steps.append(child)
        return steps

    def _draft_length(self, step: Step) -> int:
        longest = LONGEST_DRAFT if self._excess(step.position, step.regret) <= _CLOSE else SIDE_DRAFT
        return min(longest if step.is_copy else DRAFT_AFTER_EDIT, self.limit - step.length)

    def _keep(self, step: Step) -> None:
        """Let a scored path go on, or end."""
        if self.constraint.is_finished(step.progress):
            self._note_reached(step)
            self.finished.append(step)
        elif step.length <= self.limit:
            self._open.append(step)

    def _note_reached(self, step: Step) -> None:
        position = step.position
        while position >= 0 and step.regret < self._least_regret[position]:
            self._least_regret[position] = step.regret
            position -= 1

    def _excess(self, position: int, regret: float) -> float:
        """The regret above that of the best path at the same position."""
        return regret - self._least_regret[position]

    def _open_alternatives(self) -> None:
        """Open the most promising alternatives. One waits until some path has shown what is ahead of it."""
        self._alternatives.sort(key=lambda choice: self._excess(choice.parent.position, choice.regret))
        must_wait = bool(self._open)
        waiting = []
        for alternative in self._alternatives:
            parent, token, regret = alternative
            is_affordable = self._spent < self._budget or token == self._expected_token(parent)
            if not is_affordable or not self._is_competitive(parent.position, regret):
                continue
            is_unexplored = self._least_regret[self._horizons[parent.position]] == math.inf
            if len(self._open) >= self.width or (is_unexplored and must_wait):
                waiting.append(alternative)
            elif child := self._child(parent, token):
                self._set_score(child)
                self._keep(child)
        self._alternatives = waiting

    def propose(self) -> list[list[Step]]:
        """What to run the model on next. Each list is an open path's last step, and then a draft of what follows."""
        if self._spent == 0:
            proposals = [self._draft(self._open.pop(), len(self.constraint.source))]
        else:
            self._open = [step for step in self._open if self._is_competitive(step.position, step.regret)]
            self._open.sort(key=lambda step: step.regret)
            del self._open[self.width :]
            self._open_alternatives()
            if self._spent >= self._most_spent:
                self._open.clear()
            proposals = [self._draft(step, self._draft_length(step)) for step in self._open]
            self._open = []
        self._spent += sum(map(len, proposals))
        return proposals

    def absorb(self, steps: list[Step], first_node: int, next_scores: list[TokenScores]) -> None:
        """Take the model's results for one proposal, whose nodes are numbered from `first_node`."""
        for offset, (step, scores) in enumerate(zip(steps, next_scores, strict=True)):
            step.node, step.next_scores = first_node + offset, scores
            if offset > 0:
                self._set_score(step)
        if steps[0] is self._root:
            self._finish_copy(steps[-1])
        for step, drafted in zip_longest(steps, steps[1:]):
            if not self._branch(step, drafted):
                break

    def _finish_copy(self, last: Step) -> None:
        """The first draft is the whole source, so that there is an output whatever happens to the other paths."""
        end = self._child(last, self.constraint.source[-1])
        assert end is not None
        self._set_score(end)
        self.finished.append(end)
        self._copy_regret = end.regret

    def _branch(self, step: Step, drafted: Step | None) -> bool:
        """Sort out the tokens that could follow `step`. Returns whether the path goes on with the `drafted` one.

        It goes on with the best token that the constraint allows, and also with a span that is due. The other tokens
        are alternatives.
        """
        self._note_reached(step)
        expected, span_token = self.needed_tokens(step)
        best_score = max(step.next_scores.values())
        has_best, follows_draft = False, False
        scores = {token: self._penalized_score(step, token) for token in step.next_scores}
        for token, score in sorted(scores.items(), key=lambda item: -item[1]):
            if not score > -math.inf:
                continue
            regret = step.regret + best_score - score
            if has_best and not token == expected == span_token:
                self._alternatives.append(_Alternative(step, token, regret))
            elif drafted is not None and token == drafted.token:
                has_best = True
                follows_draft = drafted.length <= self.limit and self._is_competitive(drafted.position, regret)
            elif child := self._child(step, token):
                has_best = True
                self._set_score(child)
                self._keep(child)
        return follows_draft
