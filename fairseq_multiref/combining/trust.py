"""Learning from a dev set how far to trust each system on each kind of edit, and which threshold to use.

The model is a logistic regression. The log-odds that a change is right are a base for its kind, plus a weight for each
system that proposes it. Regularisation pulls the weights towards an equal vote, so a small dev set changes little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from ..errors import InputError
from ..scoring import Counts
from .kinds import kind_of
from .systems import BETA, VotedSentence, count_matches
from .voting import Change, Support

# Chosen by cross-validation on BEA dev.
# How far each part of the model may move from 0: the standard deviation of its Gaussian prior, in log-odds.
SHARED_SCALE = 10.0  # the weight of the whole vote, which the systems share equally
SYSTEM_SCALES = (0.1, 0.3, 1.0)  # cross-validation on the user's dev set picks one
KIND_SCALE = 0.02  # small, because which kinds annotators favour differs from one corpus to the next
SYSTEM_AND_KIND_SCALE = 0.1

MIN_EXAMPLES = 10  # of right changes, and of wrong ones
FOLDS = 5
THRESHOLDS = [step / 100 for step in range(5, 96)]
TOLERANCE = 0.005  # of F0.5. Thresholds that come this near to the best one can't be told from it.


@dataclass(frozen=True)
class Weights:
    """A change's log-odds of being right are `base`, plus `systems[i]` for each system i that proposes it."""

    base: float
    systems: np.ndarray


def _voters(change: Change, sentence: VotedSentence) -> np.ndarray:
    """1 for each system that proposes the change, and 0 for the others."""
    return np.array([change in ballot for ballot in sentence.vote.ballots], dtype=float)


@dataclass(frozen=True)
class Trust:
    """A weigher with weights for each kind of change. `overall` serves the kinds that the dev set lacked."""

    overall: Weights
    by_kind: dict[str, Weights]

    def __call__(self, sentences: Sequence[VotedSentence]) -> list[Support]:
        """For each sentence, each proposed change's chance of being right."""
        supports = []
        for sentence in sentences:
            support = {}
            for change in sentence.vote.changes:
                weights = self.by_kind.get(kind_of(change, sentence.vote), self.overall)
                support[change] = float(expit(weights.base + weights.systems @ _voters(change, sentence)))
            supports.append(support)
        return supports


def _is_right(change: Change, sentence: VotedSentence) -> bool:
    return any(change in reference for reference in sentence.references)


def fit_trust(sentences: Sequence[VotedSentence], system_scale: float) -> Trust:
    """Fits the weights to sentences that have references. A larger `system_scale` lets the systems differ more."""
    examples = [(change, sentence) for sentence in sentences for change in sentence.vote.changes]
    right = [_is_right(change, sentence) for change, sentence in examples]
    if min(right.count(True), right.count(False)) < MIN_EXAMPLES:
        raise InputError(
            f"too little to learn from: the dev outputs need well over {MIN_EXAMPLES} edits that a reference makes, "
            "and as many that none makes; give a larger dev set, or none"
        )
    voters = np.array([_voters(change, sentence) for change, sentence in examples])  # [changes, systems]
    names, indices = np.unique([kind_of(change, sentence.vote) for change, sentence in examples], return_inverse=True)
    kinds = np.eye(len(names))[indices]  # [changes, kinds]
    systems = voters.shape[1]
    share = voters.mean(1, keepdims=True)
    relative = voters - share  # so that what one system gains, the others lose
    blocks = [
        (SHARED_SCALE, share),
        (system_scale, relative),
        (KIND_SCALE, kinds),
        (SYSTEM_AND_KIND_SCALE, (kinds[:, :, None] * relative[:, None, :]).reshape(len(examples), -1)),
    ]
    # With C=1, each coefficient has a standard normal prior. Scaling a feature scales the prior of its effect.
    model = LogisticRegression(solver="newton-cholesky").fit(
        np.hstack([scale * block for scale, block in blocks]), right
    )
    coefficients = np.split(model.coef_[0], np.cumsum([block.shape[1] for _, block in blocks[:-1]]))
    shared, by_system, by_kind, by_both = (scale * part for (scale, _), part in zip(blocks, coefficients, strict=True))

    overall = Weights(float(model.intercept_[0]), shared / systems + by_system - by_system.mean())
    weights = {
        str(name): Weights(overall.base + base, overall.systems + offsets - offsets.mean())
        for name, base, offsets in zip(names, by_kind, by_both.reshape(-1, systems), strict=True)
    }
    return Trust(overall, weights)


def held_out_support(sentences: Sequence[VotedSentence], system_scale: float) -> list[Support]:
    """Each sentence's support under weights that were fitted without it, by cross-validation.

    Each fold is a run of neighbouring sentences, so that the weights are tested on other writers' texts.
    """
    supports: list[Support] = []
    for start, end in pairwise(len(sentences) * fold // FOLDS for fold in range(FOLDS + 1)):
        trust = fit_trust([*sentences[:start], *sentences[end:]], system_scale)
        supports += trust(sentences[start:end])
    return supports


def _log_loss(sentences: Sequence[VotedSentence], supports: Sequence[Support]) -> float:
    right: list[bool] = []
    chances: list[float] = []
    for sentence, support in zip(sentences, supports, strict=True):
        right += [_is_right(change, sentence) for change in support]
        chances += support.values()
    return log_loss(right, chances)


def threshold_curve(sentences: Sequence[VotedSentence], supports: Sequence[Support]) -> dict[float, Counts]:
    """The counts at each of THRESHOLDS."""
    # Winners are taken best first, so those at a threshold are the ones at 0 that are above it.
    ranked = [sentence.vote.winners(support, 0) for sentence, support in zip(sentences, supports, strict=True)]
    curve = {}
    for threshold in THRESHOLDS:
        chosen = [
            [change for change in changes if support[change] > threshold]
            for changes, support in zip(ranked, supports, strict=True)
        ]
        curve[threshold] = count_matches(sentences, chosen)
    return curve


def choose_threshold(curve: dict[float, Counts], single_reference: bool) -> float:
    """The middle one of the thresholds that score as well as the best, within TOLERANCE.

    A single reference marks many valid edits as wrong, so with one the lowest of those thresholds is taken.
    """
    scores = {threshold: counts.ratios(BETA).f for threshold, counts in curve.items()}
    best = max(scores.values())
    good = [threshold for threshold, score in scores.items() if score >= best - TOLERANCE]
    return good[0] if single_reference else good[len(good) // 2]


@dataclass(frozen=True)
class Learnt:
    """What a dev set teaches. `counts` are the cross-validated result there, at `threshold`."""

    trust: Trust
    threshold: float
    counts: Counts


def learn(sentences: Sequence[VotedSentence]) -> Learnt:
    """Fits the weights and chooses the threshold, on sentences that have references."""
    supports = {scale: held_out_support(sentences, scale) for scale in SYSTEM_SCALES}
    system_scale = min(SYSTEM_SCALES, key=lambda scale: _log_loss(sentences, supports[scale]))
    curve = threshold_curve(sentences, supports[system_scale])
    # A few sentences with a second reference don't make a set with several.
    single_reference = fmean(len(sentence.references) for sentence in sentences) < 1.5
    threshold = choose_threshold(curve, single_reference)
    return Learnt(fit_trust(sentences, system_scale), threshold, curve[threshold])
