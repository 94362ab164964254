"""`Scorer`, which checks a system's output against the gold and scores it with any metric."""

from collections.abc import Callable, Sequence

from ..corpus import Record
from ..errors import InputError
from ..text.distance import edit_rate
from ..text.language import is_chinese
from .checks import check_alignment, check_tokenization
from .hypotheses import Hypotheses
from .metric import Metric, Refuse, refusal
from .scores import Score
from .settings import PRESETS, Settings
from .signature import signature
from .spans import SpanMetric


def _cherrant(gold: Sequence[Record], settings: Settings) -> Metric:
    from .cherrant import Cherrant

    return Cherrant(gold, settings)


def _maxmatch(gold: Sequence[Record], settings: Settings) -> Metric:
    from .maxmatch import MaxMatch

    return MaxMatch(gold, settings)


def _errant(gold: Sequence[Record], settings: Settings) -> Metric:
    from .errant import Errant

    return Errant(gold, settings)


def _gleu(gold: Sequence[Record], settings: Settings) -> Metric:
    from .gleu import Gleu

    return Gleu(gold, settings)


# Each metric is imported only when it is used: loading its libraries is a good part of its running time.
METRICS: dict[str, Callable[[Sequence[Record], Settings], Metric]] = {
    "cherrant": _cherrant,
    "m2": _maxmatch,
    "errant": _errant,
    "gleu": _gleu,
}


class Scorer:
    """Scores any number of systems against one gold set.

    Args:
        gold: the sources with their references, as `read_gold` gives them.
        settings: `Settings`, or the name of a preset or of a metric.
        name: what error messages call the gold.
        language: "zh", "en", or "auto" to go by the sources. Edit rates count characters in Chinese, and else words.
    """

    def __init__(
        self, gold: Sequence[Record], settings: Settings | str, name: str = "the gold", language: str = "auto"
    ) -> None:
        if isinstance(settings, str):
            settings = PRESETS.get(settings) or Settings(settings)
        for number, record in enumerate(gold, 1):
            if not record.references:
                raise InputError(f"{name}: sentence {number} has no reference")
        self.sources = [record.source for record in gold]
        self.chinese = is_chinese(self.sources, language)
        self._check_language(settings.metric, name)
        self.metric = METRICS[settings.metric](gold, settings)
        self.signature = signature(gold, settings)

    def _check_language(self, metric: str, name: str) -> None:
        if metric == "cherrant" and not self.chinese:
            raise InputError(f"cherrant scores Chinese, and {name} is not Chinese; if it is, give --language zh")
        has_spaces = any(" " in source for source in self.sources[:9])
        if metric in ("gleu", "errant") and self.chinese and not has_spaces:
            raise InputError(f"{metric} splits on spaces, and {name} has none; use cherrant")

    def score(self, hypotheses: Hypotheses | Sequence[str]) -> Score:
        """Scores a list of sentences in the gold's order, or what `read_hypotheses` read.

        Raises InputError if the hypotheses don't belong to the gold, or one is past the metric's limits.
        """
        if not isinstance(hypotheses, Hypotheses):
            places = [f"hypothesis {number}" for number in range(1, len(hypotheses) + 1)]
            hypotheses = Hypotheses("the list", list(hypotheses), places)
        check_alignment(hypotheses, self.sources)
        if hypotheses.blocks and isinstance(self.metric, SpanMetric):
            return self._score_given_edits(self.metric, hypotheses)
        annotators = {edit.annotator for block in hypotheses.blocks for edit in block.annotations}
        if len(annotators) > 1:
            raise InputError(f"{hypotheses.name}: holds the edits of {len(annotators)} annotators, not of one system")
        if self.metric.settings.metric != "cherrant":
            check_tokenization(hypotheses, self.metric.spaced_sources)
        return self.score_unchecked(hypotheses.texts, refusal(hypotheses.places))

    def score_unchecked(self, texts: Sequence[str], refuse: Refuse) -> Score:
        """Scores outputs that are known to be in the gold's order, however poor they are.

        `refuse(index, cause)` is called for an output past the metric's limits, which then counts as unchanged.
        """
        return self._complete(self.metric.score(texts, refuse), texts)

    def _score_given_edits(self, metric: SpanMetric, hypotheses: Hypotheses) -> Score:
        """Hypotheses from an M2 file are scored by the edits that it lists."""
        for place, block, gold_block in zip(hypotheses.places, hypotheses.blocks, metric.gold_blocks, strict=True):
            if block.tokens != gold_block.tokens:
                raise InputError(f"{place}: the source is tokenized otherwise than the gold's")
        return self._complete(metric.compare(hypotheses.blocks), hypotheses.texts)

    def _complete(self, score: Score, texts: Sequence[str]) -> Score:
        """Fills in the attributes that don't depend on the metric."""
        rates = [edit_rate(source, text, self.chinese) for source, text in zip(self.sources, texts, strict=True)]
        score.edit_rate = round(sum(rates) / len(rates), 4)
        score.hypotheses = list(texts)
        score.signature = self.signature
        return score
