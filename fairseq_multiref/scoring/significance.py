"""Paired bootstrap resampling."""

from collections.abc import Sequence

import numpy as np

from .metric import Metric, Score

RESAMPLES = 1000


def bootstrap(metric: Metric, scores: Sequence[Score], seed: int = 0) -> list[dict[str, float | None]]:
    """For each system, the 95% interval of its main value, and the two-sided p-value against the first system.

    Each sentence keeps the counts that it had in the whole corpus.
    """
    statistics = np.array([score.statistics for score in scores], dtype=float)
    rng, size = np.random.default_rng(seed), statistics.shape[1]
    weights = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    samples = np.array([list(map(metric.from_sums, (weight @ statistics).tolist())) for weight in weights]).T
    whole = list(map(metric.from_sums, statistics.sum(1).tolist()))
    results: list[dict[str, float | None]] = []
    for system, values in enumerate(samples):
        low, high = np.percentile(values, [2.5, 97.5]).round(4).tolist()
        gaps = values - samples[0]
        as_extreme = np.count_nonzero(abs(gaps - gaps.mean()) >= abs(whole[system] - whole[0]))
        results.append(
            {"low": low, "high": high, "p": round(int(1 + as_extreme) / (1 + RESAMPLES), 4) if system else None}
        )
    return results
