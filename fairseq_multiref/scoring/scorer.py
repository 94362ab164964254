"""The way in to every metric."""

import importlib
from collections.abc import Sequence

from ..corpus import Record
from ..errors import InputError
from ..text.distance import edit_rate
from ..text.language import is_chinese
from .checks import check_alignment, check_tokenization
from .hypotheses import Hypotheses
from .metric import Metric, Refuse, Score, refusal
from .settings import PRESETS, Settings
from .signature import signature
from .spans import SpanMetric

# Imported when used: each metric's libraries take a good part of its running time to load.
_METRICS = {"cherrant": "cherrant.Cherrant", "m2": "maxmatch.MaxMatch", "errant": "errant.Errant", "gleu": "gleu.Gleu"}


class Scorer:
    """Scores any number of systems against one gold set. `settings` may be a metric's or a preset's name."""

    def __init__(self, gold: Sequence[Record], settings: Settings | str, name: str = "the gold") -> None:
        if isinstance(settings, str):
            settings = PRESETS.get(settings) or Settings(settings)
        if bare := [number for number, record in enumerate(gold, 1) if not record.references]:
            raise InputError(f"{name}: sentence {bare[0]} has no reference")
        self.sources = [record.source for record in gold]
        self.chinese = is_chinese(self.sources)
        if settings.metric == "cherrant" and not self.chinese:
            raise InputError(f"cherrant scores Chinese, and {name} is not Chinese")
        if settings.metric in ("gleu", "errant") and self.chinese and not any(" " in text for text in self.sources[:9]):
            raise InputError(f"{settings.metric} splits on spaces, and {name} has none; use cherrant")
        module, kind = _METRICS[settings.metric].split(".")
        self.metric: Metric = getattr(importlib.import_module(f".{module}", __package__), kind)(gold, settings)
        self.signature = signature(gold, settings)

    def score(self, hypotheses: Hypotheses | Sequence[str]) -> Score:
        """Raises InputError if the hypotheses don't belong to the gold, or one is beyond the metric's limits."""
        if not isinstance(hypotheses, Hypotheses):
            places = [f"hypothesis {number}" for number in range(1, len(hypotheses) + 1)]
            hypotheses = Hypotheses("the list", list(hypotheses), places)
        check_alignment(hypotheses, self.sources)
        if hypotheses.blocks and isinstance(self.metric, SpanMetric):
            for place, block, gold in zip(hypotheses.places, hypotheses.blocks, self.metric.gold_blocks, strict=True):
                if block.tokens != gold.tokens:
                    raise InputError(f"{place}: the source is tokenized otherwise than the gold's")
            return self._finish(self.metric.compare(hypotheses.blocks), hypotheses.texts)
        annotators = {edit.annotator for block in hypotheses.blocks for edit in block.annotations}
        if len(annotators) > 1:
            raise InputError(f"{hypotheses.name}: holds the edits of {len(annotators)} annotators, not of one system")
        if self.metric.settings.metric != "cherrant":
            check_tokenization(hypotheses, self.metric.spaced_sources)
        return self.score_unchecked(hypotheses.texts, refusal(hypotheses.places))

    def score_unchecked(self, texts: Sequence[str], refuse: Refuse) -> Score:
        """For outputs that are known to be in the gold's order, however poor they are."""
        return self._finish(self.metric.score(texts, refuse), texts)

    def _finish(self, score: Score, texts: Sequence[str]) -> Score:
        rates = [edit_rate(source, text, self.chinese) for source, text in zip(self.sources, texts, strict=True)]
        score.values["edit_rate"] = round(sum(rates) / len(rates), 4)
        score.signature = self.signature
        return score
