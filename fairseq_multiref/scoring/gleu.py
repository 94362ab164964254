"""GLEU, as JFLEG computes it: BLEU, less the n-grams that a hypothesis keeps from the source and should not."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..corpus import Record
from ..corpus.records import NO_ERROR
from .metric import Metric, Refuse
from .scores import GleuScore
from .settings import Settings

MAX_ORDER = 4  # the longest n-gram
DRAWS = 500  # the score is the mean over this many random choices of a reference for each sentence

# The columns of a row of statistics.
_HYPOTHESIS_LENGTH = 0
_REFERENCE_LENGTH = 1
_NUMERATORS = slice(2, 2 + MAX_ORDER)
_DENOMINATORS = slice(2 + MAX_ORDER, None)


def _ngrams(tokens: list[str]) -> Counter[tuple[str, ...]]:
    shifted = [tokens[start:] for start in range(MAX_ORDER)]
    by_order = (zip(*shifted[:order], strict=False) for order in range(1, MAX_ORDER + 1))
    return Counter(chain.from_iterable(by_order))


def _references(record: Record) -> list[str]:
    """The references without markers. An empty one stays, in its place: the official scorer draws it like any other."""
    sentences = {*record.targets, ""}
    references = [record.source if text == NO_ERROR else text for text in record.references]
    return [text for text in references if text in sentences] or [record.source]


def _statistics(source: str, hypothesis: str, references: Sequence[str]) -> list[list[int]]:
    """A row of statistics for each reference."""
    tokens = hypothesis.split()
    hypothesis_ngrams = _ngrams(tokens)
    source_ngrams = _ngrams(source.split())
    denominators = [max(0, len(tokens) - shift) for shift in range(MAX_ORDER)]
    rows = []
    for reference in references:
        reference_tokens = reference.split()
        reference_ngrams = _ngrams(reference_tokens)
        matches = [0] * MAX_ORDER
        for ngram, count in hypothesis_ngrams.items():
            if ngram in reference_ngrams:
                matches[len(ngram) - 1] += min(count, reference_ngrams[ngram])
            elif ngram in source_ngrams:
                matches[len(ngram) - 1] -= min(count, source_ngrams[ngram])
        numerators = [max(0, count) for count in matches]
        rows.append([len(tokens), len(reference_tokens), *numerators, *denominators])
    return rows


def _gleu(statistics: np.ndarray) -> np.ndarray:
    """From rows of statistics [..., 10] to scores [...]. A row that holds a zero scores 0."""
    positive = statistics > 0
    safe = np.where(positive, statistics, 1)
    numerators, denominators = safe[..., _NUMERATORS], safe[..., _DENOMINATORS]
    precisions = numerators / denominators
    log_precision = np.log(precisions).mean(-1)
    log_brevity_penalty = np.minimum(0, 1 - safe[..., _REFERENCE_LENGTH] / safe[..., _HYPOTHESIS_LENGTH])
    return np.where(positive.all(-1), np.exp(log_brevity_penalty + log_precision), 0.0)


class Gleu(Metric):
    main = "gleu"

    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        super().__init__(gold, settings)
        self._references = [_references(record) for record in gold]
        self._reference_counts = np.array([len(references) for references in self._references])

    def _draw(self, number: int) -> np.ndarray:
        """For each sentence, the index of the reference that the official script picks in this draw."""
        seed, counts = 101 * number, self._reference_counts
        if self.settings.draw == "python2":  # its randint scales random(), which numpy's RandomState repeats
            return (np.random.RandomState([seed]).random_sample(len(counts)) * counts).astype(int)
        rng = random.Random(seed)
        return np.array([rng.randrange(count) for count in counts.tolist()])

    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> GleuScore:
        rows = []  # one for each reference of each sentence
        for record, hypothesis, references in zip(self.gold, hypotheses, self._references, strict=True):
            rows += _statistics(record.source, hypothesis, references)
        statistics, counts = np.array(rows), self._reference_counts
        first_rows = np.cumsum(counts) - counts

        sums = [statistics.take(first_rows + self._draw(number), axis=0).sum(0) for number in range(DRAWS)]
        by_draw = _gleu(np.array(sums))
        smoothed = np.maximum(statistics, 1)
        by_sentence = np.add.reduceat(_gleu(smoothed), first_rows) / counts
        mean_statistics = np.add.reduceat(statistics, first_rows) / counts[:, None]
        return GleuScore(
            gleu=round(float(by_draw.mean()), 6),
            deviation=round(float(by_draw.std()), 6),
            by_sentence=[round(gleu, 6) for gleu in by_sentence.tolist()],
            statistics=mean_statistics.tolist(),
        )

    def from_sums(self, sums: Sequence[float]) -> float:
        return float(_gleu(np.array(sums)))
