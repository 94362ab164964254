"""The paper's table: each level and each chooser, beside what knowing the references would give."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ..scoring import Score, Scorer
from ..scoring.hypotheses import Hypotheses
from ..scoring.metric import Counts
from .candidates import read_proposals
from .choosers import Chooser, by_language_model, by_softmax
from .consensus import THRESHOLD, Consensus

PERCENTAGES = {"precision": "P", "recall": "R", "f": "F0.5", "gleu": "GLEU"}


def shown(values: Mapping[str, float]) -> dict[str, str]:
    """A row of `Analysis.table`, for people."""
    row = {title: f"{100 * values[key]:.2f}" for key, title in PERCENTAGES.items() if key in values}
    control = f"{values['control_accuracy']:.1%}" if "control_accuracy" in values else ""
    return row | {"edit rate": f"{values['edit_rate']:.3f}", "control accuracy": control}


def _merit(sentence: dict[str, Any], beta: float) -> tuple[float, ...]:
    if "gleu" in sentence:
        return (sentence["gleu"],)
    counts = Counts(sentence["tp"], sentence["fp"], sentence["fn"])
    return counts.ratios(beta)[2], counts.tp, -counts.fp, -counts.fn


class Analysis:
    """`outputs[k]` are the texts of level k + 1, and `scores[k]` their score."""

    def __init__(self, candidates: str | Path, scorer: Scorer) -> None:
        self.proposals, self.levels = read_proposals(candidates)
        self.name, self.gold, self.scorer = str(candidates), scorer.metric.gold, scorer
        self.outputs = list(zip(*([leader.text for leader in one.leaders] for one in self.proposals), strict=True))
        self.scores = list(map(self.score, self.outputs))

    def score(self, texts: Sequence[str]) -> Score:
        places = [f"{self.name}: id {key}" for key in range(len(texts))]
        return self.scorer.score(Hypotheses(self.name, list(texts), places, [one.source for one in self.proposals]))

    def oracle(self) -> list[str]:
        """For each sentence, the level's output that scores best against its references."""
        beta, levels = self.scorer.metric.settings.beta, range(len(self.scores))
        return [
            self.outputs[max(levels, key=lambda level: _merit(self.scores[level].sentences[at], beta))][at]
            for at in range(len(self.gold))
        ]

    def gold_levels(self) -> dict[str, float]:
        """Asks for the level of each reference in turn, and averages. A sentence with fewer uses its own again."""
        references = [record.targets or [record.source] for record in self.gold]
        turns = []
        for turn in range(max(map(len, references))):
            asked = [
                self.levels.of_pair(record.source, texts[turn % len(texts)])
                for record, texts in zip(self.gold, references, strict=True)
            ]
            texts = [self.outputs[level - 1][at] for at, level in enumerate(asked)]
            turns.append(self.score(texts).values | self._control(texts, asked))
        return {key: round(fmean(turn[key] for turn in turns), 6) for key in turns[0]}

    def _control(self, texts: Sequence[str], asked: Sequence[int]) -> dict[str, float]:
        given = map(self.levels.of_pair, (record.source for record in self.gold), texts)
        return {"control_accuracy": round(fmean(map(int.__eq__, given, asked)), 6)}

    def table(
        self, language_model: str | Path | None = None, threshold: float = THRESHOLD
    ) -> dict[str, dict[str, float]]:
        choosers: dict[str, Chooser] = {"softmax": by_softmax}
        if language_model:
            choosers["LM"] = by_language_model(language_model, self.levels.chinese)
        choosers["consensus"] = Consensus(self.levels.chinese, threshold)
        rows = {
            f"level {level}": score.values | self._control(texts, [level] * len(texts))
            for level, texts, score in zip(self.levels.numbers, self.outputs, self.scores, strict=True)
        }
        for name, choose in choosers.items():
            rows[name] = self.score([choose(one)[0] for one in self.proposals]).values
        return rows | {"gold": self.gold_levels(), "oracle": self.score(self.oracle()).values}
