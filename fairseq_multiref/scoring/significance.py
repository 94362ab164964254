"""Confidence intervals and p-values, by paired bootstrap resampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .metric import Metric
from .scores import Score

RESAMPLES = 1000


class Significance(NamedTuple):
    """`low` and `high` bound a 95% interval of `Score.main`.

    `p` is the two-sided p-value of the difference from the first system, and None for that system itself.
    """

    low: float
    high: float
    p: float | None


def bootstrap(metric: Metric, scores: Sequence[Score], seed: int = 0) -> list[Significance]:
    """Tests each of the `scores`, which `metric` gave, against the first.

    Every system is scored on the same resamples of the sentences. In a resample, a sentence keeps the statistics
    that it had in the whole set, and so its reference.
    """
    statistics = np.array([score.statistics for score in scores], dtype=float)  # [systems, sentences, statistics]
    sentences = statistics.shape[1]

    def system_scores(sums: np.ndarray) -> list[float]:
        return [metric.from_sums(row) for row in sums.tolist()]

    rng = np.random.default_rng(seed)
    resampled = np.empty((len(scores), RESAMPLES))
    for resample in range(RESAMPLES):
        times_drawn = np.bincount(rng.integers(sentences, size=sentences), minlength=sentences)
        resampled[:, resample] = system_scores(times_drawn @ statistics)
    observed = system_scores(statistics.sum(axis=1))

    results = []
    for system in range(len(scores)):
        low, high = np.percentile(resampled[system], [2.5, 97.5]).round(4).tolist()
        p = None
        if system > 0:
            p = _p_value(observed[system] - observed[0], resampled[system] - resampled[0])
        results.append(Significance(low, high, p))
    return results


def _p_value(observed_gap: float, resampled_gaps: np.ndarray) -> float:
    """Centred on 0, the resampled gaps are those of two equally good systems. The observed gap counts as one more."""
    as_extreme = int(np.count_nonzero(abs(resampled_gaps - resampled_gaps.mean()) >= abs(observed_gap)))
    return round((1 + as_extreme) / (1 + len(resampled_gaps)), 4)
