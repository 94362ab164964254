"""Finding the decoding settings that score best on a dev set, from one search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from ..corpus.m2 import Block
from ..decoding import Decoded
from ..network.tuned import TunedSettings
from ..scoring import Score, Scorer
from ..scoring.metric import refusal
from ..scoring.spans import SpanMetric
from .corrector import Corrector

if TYPE_CHECKING:
    from ..decoding import Decoder

CONFIDENCES = tuple(step / 20 for step in range(20))
CONSENSUS_THRESHOLDS = (0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85)

Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Trial:
    """The dev set's result under some settings: its number of edits, its main score, and all figures by name."""

    settings: TunedSettings
    edits: int
    main: float
    values: dict[str, float]


class _SharedSearch:
    """Searches each source once, at all edit levels, and keeps the result."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder.with_options(all_levels=True, rerank="none")
        self._results: dict[tuple[str, Spans], Decoded] = {}

    def __call__(self, texts: Sequence[str], fixed: Sequence[Spans]) -> list[Decoded]:
        keys = list(zip(texts, map(tuple, fixed), strict=True))
        new = [key for key in keys if key not in self._results]
        if new:
            results = self._decoder.decode([text for text, _ in new], [spans for _, spans in new])
            self._results.update(zip(new, results, strict=True))
        return [self._results[key] for key in keys]


class _Replay:
    """Stands in for `decoder`, but chooses its outputs from a shared search instead of searching again."""

    def __init__(self, decoder: Decoder, search: _SharedSearch) -> None:
        self._decoder = decoder
        self._search = search

    def __getattr__(self, name: str) -> Any:
        return getattr(self._decoder, name)

    def decode(self, texts: Sequence[str], fixed: Sequence[Spans] | None = None) -> list[Decoded]:
        return self._decoder.choose(texts, self._search(texts, fixed or [()] * len(texts)))


class RepeatedScorer:
    """Scores many sets of outputs that have most sentences in common.

    Extracting edits is the slow part of ERRANT and ChERRANT, so it is done once for each distinct output.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._refuse = refusal([f"dev sentence {number}" for number in range(1, len(scorer.sources) + 1)])
        self._blocks: dict[tuple[int, str], Block] = {}

    def __call__(self, texts: Sequence[str]) -> Score:
        metric = self._scorer.metric
        if not isinstance(metric, SpanMetric):
            return self._scorer.score_unchecked(texts, self._refuse)
        keys = list(enumerate(texts))
        targets = [[] if (index, text) in self._blocks else [text] for index, text in keys]
        for key, block in zip(keys, metric.extract(targets, self._refuse), strict=True):
            self._blocks.setdefault(key, block)
        return metric.compare([self._blocks[key] for key in keys])


def _choices(decoder: Decoder, consensus_thresholds: Sequence[float]) -> list[TunedSettings]:
    """The ways to make one output from a search at all levels."""
    levels = decoder.vocabulary.levels
    if levels is None:
        return [TunedSettings()]
    by_level = [TunedSettings(edit_level=level) for level in levels.numbers]
    return by_level + [TunedSettings(rerank="consensus", consensus_threshold=value) for value in consensus_thresholds]


def try_settings(
    decoder: Decoder,
    scorer: Scorer,
    confidences: Sequence[float] = CONFIDENCES,
    consensus_thresholds: Sequence[float] = CONSENSUS_THRESHOLDS,
    edit_biases: Sequence[float] = (),
    **options: Any,
) -> Iterator[list[Trial]]:
    """Corrects and scores the scorer's sources under every combination of settings.

    Yields a curve, with a trial for each of the minimum `confidences`, for each edit level and consensus threshold.
    Each of `edit_biases` takes a search of its own. Without any, the decoder keeps the bias that it has.
    `options` are those of `Corrector.correct`. The sources are taken as plain text, without markup.
    """
    score = RepeatedScorer(scorer)
    biases: Sequence[float | None] = edit_biases or [decoder.options.edit_bias]
    for biased in [decoder.with_options(edit_bias=bias) for bias in biases]:  # a list, to refuse a wrong bias at once
        search = _SharedSearch(biased)
        for choice in _choices(decoder, consensus_thresholds):
            chooser = biased.with_options(
                edit_level=choice.edit_level, rerank=choice.rerank, consensus_threshold=choice.consensus_threshold
            )
            corrector = Corrector(cast("Decoder", _Replay(chooser, search)))
            drafts = corrector.propose(scorer.sources, markup="plain", **options)
            curve = []
            for confidence in confidences:
                corrections = [draft.at(confidence) for draft in drafts]
                result = score([correction.text for correction in corrections])
                settings = replace(choice, min_confidence=confidence, edit_bias=biased.options.edit_bias)
                edits = sum(len(correction.edits) for correction in corrections)
                figures = {name: value for name, value in result.values.items() if name != "edit_rate"}
                curve.append(Trial(settings, edits, result.main, figures))
            yield curve


def best_trial(curve: Sequence[Trial]) -> Trial:
    """The trial with the best score. Of several that tie, the middle one is the safest on other text."""
    best = max(trial.main for trial in curve)
    tied = [trial for trial in curve if trial.main == best]
    return tied[len(tied) // 2]
