"""What decoding gives. Needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Self

from ..combining.candidates import Candidate

Span = tuple[int, int]  # the start and end of some characters in a text


class ScoredTokens(NamedTuple):
    """Some tokens of an output, from its first on, and the log-probability of each."""

    tokens: list[int]
    scores: list[float]


class SearchOutput(NamedTuple):
    """An output as a search gives it, in ids. `Hypothesis` describes the fields."""

    tokens: list[int]
    score: float
    token_scores: list[float]
    alignment: Any = None

    @classmethod
    def from_fairseq(cls, found: dict[str, Any]) -> Self:
        """From one of the dicts that fairseq's generators give."""
        scores = found["positional_scores"].tolist()
        return cls(found["tokens"].tolist(), float(found["score"]), scores, found["alignment"])


@dataclass(frozen=True)
class Hypothesis:
    """One output of a model. All scores are log-probabilities in nats.

    Attributes:
        pieces: the output's pieces, which the tokenizer decodes to text.
        piece_scores: a score for each piece, and then one for the end token.
        score: what the search ranks by: the mean of `token_scores`, unless `lenpen` or `unnormalized` changes that.
        tokens: the ids that the model wrote, with any <s> and the end token.
        token_scores: a score for each of `tokens`.
        level: the edit level at which it was decoded. None for a model without levels.
        alignment: fairseq's alignment to the source, with --print-alignment.
    """

    pieces: list[str]
    piece_scores: list[float]
    score: float = 0.0
    tokens: Sequence[int] = ()
    token_scores: Sequence[float] = ()
    level: int | None = None
    alignment: Any = None

    def as_candidate(self, text: str) -> Candidate:
        """The hypothesis as a reranker takes it, given its `text`. A model without levels has only level 1."""
        return Candidate(self.level or 1, text, round(fmean(self.token_scores), 6), len(self.token_scores))


@dataclass(frozen=True)
class Decoded:
    """The result for one source.

    Attributes:
        hypotheses: its n-best list, best first.
        proposals: with `all_levels` or `rerank`, the n-best lists of all levels, one after the other.
        fixed: the spans of the source that all of these copy.
    """

    hypotheses: Sequence[Hypothesis]
    proposals: Sequence[Hypothesis] = ()
    fixed: Sequence[Span] = ()

    @property
    def best(self) -> Hypothesis:
        return self.hypotheses[0]


@dataclass(frozen=True)
class LineOutput:
    """One output for a line, which may have been decoded in several parts.

    Attributes:
        text: the line with the model's edits applied.
        hypothesis: what the model wrote for all parts, in a row.
        fallbacks: in how many parts the output ran away or stopped early, so that `text` has the source there.
    """

    text: str
    hypothesis: Hypothesis
    fallbacks: int = 0


@dataclass(frozen=True)
class DecodedLine:
    """The result for one line: its n-best list, and with `all_levels` the n-best lists of all levels."""

    source: str
    outputs: Sequence[LineOutput]
    proposals: Sequence[LineOutput] = ()

    @property
    def text(self) -> str:
        """The best output's text."""
        return self.outputs[0].text

    @property
    def fallbacks(self) -> int:
        """In how many parts of the best output the source stands for what the model wrote."""
        return self.outputs[0].fallbacks
