"""GLEU, as JFLEG computes it."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..corpus import Record
from ..corpus.records import NO_ERROR
from .metric import Metric, Refuse, Score
from .settings import Settings

ORDERS = 4
RUNS = 500


def _ngrams(tokens: list[str]) -> Counter[tuple[str, ...]]:
    shifted = [tokens[start:] for start in range(ORDERS)]
    return Counter(chain.from_iterable(zip(*shifted[:order], strict=False) for order in range(1, ORDERS + 1)))


def _references(record: Record) -> list[str]:
    """Without markers. A deleted sentence is a reference to the official scorer, and the draw depends on its place."""
    sentences = {*record.targets, ""}
    references = [record.source if text == NO_ERROR else text for text in record.references]
    return [text for text in references if text in sentences] or [record.source]


def _statistics(source: str, hypothesis: str, references: Sequence[str]) -> list[list[int]]:
    """For each reference: both lengths, then a numerator for each order, then a denominator."""
    tokens = hypothesis.split()
    proposed, original = _ngrams(tokens), _ngrams(source.split())
    totals = [max(0, len(tokens) - order) for order in range(ORDERS)]
    rows = []
    for reference in map(str.split, references):
        wanted, gains = _ngrams(reference), [0] * ORDERS
        for ngram, count in proposed.items():
            if ngram in wanted:
                gains[len(ngram) - 1] += min(count, wanted[ngram])
            elif ngram in original:
                gains[len(ngram) - 1] -= min(count, original[ngram])
        rows.append([len(tokens), len(reference), *(max(0, gain) for gain in gains), *totals])
    return rows


def _gleu(sums: np.ndarray) -> np.ndarray:
    """From statistics [..., 10] to scores [...]."""
    safe = np.where(sums > 0, sums, 1)
    precision = np.log(safe[..., 2 : 2 + ORDERS] / safe[..., 2 + ORDERS :]).mean(-1)
    return np.exp(np.minimum(0, 1 - safe[..., 1] / safe[..., 0]) + precision) * (sums > 0).all(-1)


class Gleu(Metric):
    main = "gleu"

    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        super().__init__(gold, settings)
        self._references = list(map(_references, gold))
        self._counts = np.array([len(references) for references in self._references])

    def _draw(self, run: int) -> np.ndarray:
        """A reference for each sentence. The published scores are from Python 2, whose randint scales random()."""
        if self.settings.draw == "python2":
            return (np.random.RandomState([101 * run]).random_sample(len(self._counts)) * self._counts).astype(int)
        return np.array(list(map(random.Random(101 * run).randrange, self._counts.tolist())))

    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> Score:
        sources = (record.source for record in self.gold)
        rows = np.array(list(chain.from_iterable(map(_statistics, sources, hypotheses, self._references))))
        starts = np.cumsum(self._counts) - self._counts
        runs = _gleu(np.array([rows.take(starts + self._draw(run), axis=0).sum(0) for run in range(RUNS)]))
        sentences = np.add.reduceat(_gleu(np.maximum(rows, 1)), starts) / self._counts
        return Score(
            {"gleu": round(float(runs.mean()), 6), "deviation": round(float(runs.std()), 6)},
            [{"gleu": round(value, 6)} for value in sentences.tolist()],
            (np.add.reduceat(rows, starts) / self._counts[:, None]).tolist(),
        )

    def from_sums(self, sums: Sequence[Any]) -> float:
        return float(_gleu(np.array(sums)))
