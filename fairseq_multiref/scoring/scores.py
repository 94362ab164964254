"""The results of scoring: for a whole set, and for each sentence."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from ..corpus.m2 import Annotation, Block


class Ratios(NamedTuple):
    """From 0 to 1."""

    precision: float
    recall: float
    f: float

    def rounded(self) -> Ratios:
        """To four decimals, as the official scorers print them."""
        return Ratios(round(self.precision, 4), round(self.recall, 4), round(self.f, 4))


class Counts(NamedTuple):
    """The numbers of true positives, false positives and false negatives."""

    tp: int = 0
    fp: int = 0
    fn: int = 0

    def plus(self, other: Counts) -> Counts:
        return Counts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    def ratios(self, beta: float) -> Ratios:
        """Precision, recall and F-beta. The arithmetic is the official one: ties between references rest on it."""
        precision = self.tp / (self.tp + self.fp) if self.fp else 1.0
        recall = self.tp / (self.tp + self.fn) if self.fn else 1.0
        divisor = beta**2 * precision + recall
        f = (1 + beta**2) * precision * recall / divisor if divisor else 0.0
        return Ratios(precision, recall, f)

    def values(self, beta: float) -> dict[str, float]:
        """The counts and the rounded ratios by name, as `--json` prints them."""
        return self._asdict() | self.ratios(beta).rounded()._asdict()


class SentenceScore(NamedTuple):
    """One hypothesis against the reference that the metric chose for it.

    `reference` is that reference's annotator, or None if the settings leave the sentence out. `right` are the
    reference's edits that the hypothesis makes, `missed` its other edits, and `false` the hypothesis's other edits.
    Their spans count the tokens of `Metric.source_tokens`.
    """

    reference: int | None = None
    counts: Counts = Counts()
    right: Sequence[Annotation] = ()
    false: Sequence[Annotation] = ()
    missed: Sequence[Annotation] = ()


@dataclass(kw_only=True)
class Score(ABC):
    """One system's score on one gold set: an `EditScore` or a `GleuScore`.

    Attributes:
        statistics: a row for each sentence. `Metric.from_sums` turns the sum of any rows into a score.
        types: the counts by edit type. GLEU has none. MaxMatch knows only the gold's types, so its `fp` are all 0.
        hypotheses: the sentences that were scored.
        edit_rate: the mean Levenshtein distance of a hypothesis from its source, over the source's length.
        signature: the settings, gold and version. Scores are comparable if their signatures are equal.
    """

    statistics: Sequence[Sequence[float]]
    types: dict[str, Counts] = field(default_factory=dict)
    hypotheses: Sequence[str] = ()
    edit_rate: float = 0.0
    signature: str = ""

    @property
    @abstractmethod
    def main(self) -> float:
        """The figure that ranks systems, from 0 to 1: F, or GLEU."""

    @property
    @abstractmethod
    def values(self) -> dict[str, float]:
        """The figures of the whole set by name, as `--json` prints them."""

    @property
    @abstractmethod
    def sentences(self) -> list[dict[str, float | None]]:
        """Each sentence's figures by name, as `--json --per-sentence` prints them."""

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value}" for name, value in self.values.items())
        return f"{type(self).__name__}({figures})"


def _counts_by_type(sentences: Sequence[SentenceScore], false_edits_have_types: bool) -> dict[str, Counts]:
    tp = Counter(edit.type for sentence in sentences for edit in sentence.right)
    fn = Counter(edit.type for sentence in sentences for edit in sentence.missed)
    fp: Counter[str] = Counter()
    if false_edits_have_types:
        fp.update(edit.type for sentence in sentences for edit in sentence.false)
    return {name: Counts(tp[name], fp[name], fn[name]) for name in sorted({*tp, *fp, *fn})}


@dataclass(kw_only=True, repr=False)
class EditScore(Score):
    """A score of ChERRANT, MaxMatch or ERRANT. `blocks` are the extracted edits as M2; MaxMatch has none."""

    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f: float
    by_sentence: list[SentenceScore]
    blocks: Sequence[Block] = ()

    @classmethod
    def of_sentences(cls, sentences: list[SentenceScore], beta: float, false_edits_have_types: bool) -> Self:
        """Adds up the sentences' counts, in all and by type."""
        counts = [sentence.counts for sentence in sentences]
        tp, fp, fn = (sum(column) for column in zip(*counts, strict=True))
        precision, recall, f = Counts(tp, fp, fn).ratios(beta).rounded()
        return cls(
            tp=tp,
            fp=fp,
            fn=fn,
            precision=precision,
            recall=recall,
            f=f,
            by_sentence=sentences,
            statistics=counts,
            types=_counts_by_type(sentences, false_edits_have_types),
        )

    @property
    def main(self) -> float:
        return self.f

    @property
    def values(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("tp", "fp", "fn", "precision", "recall", "f", "edit_rate")}

    @cached_property
    def sentences(self) -> list[dict[str, float | None]]:
        return [{"reference": sentence.reference, **sentence.counts._asdict()} for sentence in self.by_sentence]


@dataclass(kw_only=True, repr=False)
class GleuScore(Score):
    """`gleu` and `deviation` are the mean and standard deviation over random draws of one reference a sentence.

    `by_sentence` is each sentence's smoothed GLEU, averaged over its references.
    """

    gleu: float
    deviation: float
    by_sentence: list[float]

    @property
    def main(self) -> float:
        return self.gleu

    @property
    def values(self) -> dict[str, float]:
        return {"gleu": self.gleu, "deviation": self.deviation, "edit_rate": self.edit_rate}

    @cached_property
    def sentences(self) -> list[dict[str, float | None]]:
        return [{"gleu": gleu} for gleu in self.by_sentence]
