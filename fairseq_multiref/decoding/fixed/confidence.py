"""Confidences in the tokens of a constrained output.

An edit's confidence comes from its tokens and the one after it, so the model's dislike of a fixed token must not show
in these. Where the search chose a token for its agreement with a span, that counts in its favour.
"""

import math
from itertools import pairwise

from .constraint import Constraint
from .search import FixedSearch
from .steps import Step

_TINY = 1e-30  # keeps the logarithm of a probability finite


def confidences(search: FixedSearch, last: Step) -> list[float]:
    """For each token of a finished path, a log-probability that takes the constraint into account."""
    rivals = [(other.path(), last.total - other.total) for other in search.finished]
    return [
        math.log(max(_probability(search.constraint, parent, step), _share_against_rival(parent, step, rivals), _TINY))
        for parent, step in pairwise(last.path())
    ]


def _probability(constraint: Constraint, parent: Step, step: Step) -> float:
    if parent.progress.pending:
        return 1.0
    probabilities = {token: math.exp(score) for token, score in parent.next_scores.items()}
    probability = probabilities[step.token]
    if step.progress.gap > parent.progress.gap and not constraint.is_finished(step.progress):
        # A span starts. The only doubt is whether the model would rather copy a word that this leaves out.
        expected = constraint.expected_token(parent.progress, parent.position)
        return 1.0 if expected == step.token else 1 - probabilities[expected]
    if parent.progress.gap > 0 and not parent.progress.written:
        # A span has just ended, and the model may have wanted to go on with its last word.
        refused = [token for token in probabilities if constraint.advance(parent.progress, token) is None]
        return probability / max(probability, 1 - sum(probabilities[token] for token in refused), _TINY)
    return probability


def _share_against_rival(parent: Step, step: Step, rivals: list[tuple[list[Step], float]]) -> float:
    """The probability of `step` and of the model's first choice there, shared out as their whole outputs score.

    `rivals` are the search's finished paths, each with how far it is behind the output.
    """
    first_choice = max(parent.next_scores, key=parent.next_scores.__getitem__)
    if first_choice == step.token:
        return 0.0
    leads = [
        behind
        for path, behind in rivals
        if len(path) > step.length and path[parent.length] is parent and path[step.length].token == first_choice
    ]
    if not leads:
        return 0.0
    together = math.exp(parent.next_scores[step.token]) + math.exp(parent.next_scores[first_choice])
    return together * (1 + math.tanh(min(leads) / 2)) / 2  # the logistic function
