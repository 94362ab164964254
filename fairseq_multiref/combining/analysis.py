"""The table of Hotate et al. (2019): each edit level and chooser, beside what knowing the references would give."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from ..scoring import EditScore, GleuScore, Score, Scorer
from ..scoring.hypotheses import Hypotheses
from .candidates import read_proposals
from .choosers import Chooser, by_language_model, by_softmax
from .consensus import THRESHOLD, Consensus

PERCENTAGES = {"precision": "P", "recall": "R", "f": "F0.5", "gleu": "GLEU"}


def shown(values: Mapping[str, float]) -> dict[str, str]:
    """A row of `Analysis.table`, with titles and formatted figures."""
    row = {title: f"{100 * values[key]:.2f}" for key, title in PERCENTAGES.items() if key in values}
    row["edit rate"] = f"{values['edit_rate']:.3f}"
    row["control accuracy"] = f"{values['control_accuracy']:.1%}" if "control_accuracy" in values else ""
    return row


def _sentence_merit(score: Score, index: int, beta: float) -> tuple[float, ...]:
    """A key that is larger for a better output of the sentence at `index`."""
    if isinstance(score, GleuScore):
        return (score.by_sentence[index],)
    assert isinstance(score, EditScore)
    counts = score.by_sentence[index].counts
    return counts.ratios(beta).f, counts.tp, -counts.fp, -counts.fn


class Analysis:
    """Scores the file `candidates`, which `--candidates` wrote, with `scorer`.

    `outputs[k]` are the best texts of level k + 1, one for each sentence, and `scores[k]` is their score.
    """

    def __init__(self, candidates: str | Path, scorer: Scorer) -> None:
        self.proposals, self.levels = read_proposals(candidates)
        self.name = str(candidates)
        self.scorer = scorer
        self.gold = scorer.metric.gold
        by_sentence = [[leader.text for leader in proposals.leaders] for proposals in self.proposals]
        self.outputs = list(zip(*by_sentence, strict=True))
        self.scores = [self.score(texts) for texts in self.outputs]

    def score(self, texts: Sequence[str]) -> Score:
        """Scores one text for each sentence. Raises InputError if the candidates' sources are not the gold's."""
        places = [f"{self.name}: id {key}" for key in range(len(texts))]
        sources = [proposals.source for proposals in self.proposals]
        return self.scorer.score(Hypotheses(self.name, list(texts), places, sources))

    def oracle(self) -> list[str]:
        """For each sentence, the level's output that scores best against its references."""
        beta = self.scorer.metric.settings.beta
        texts = []
        for index in range(len(self.gold)):
            merits = [_sentence_merit(score, index, beta) for score in self.scores]
            texts.append(self.outputs[merits.index(max(merits))][index])
        return texts

    def gold_levels(self) -> dict[str, float]:
        """The score when each sentence is corrected at the level of its reference's own edit rate.

        It is the mean over the first references, the second and so on. A sentence that has too few uses its own again.
        """
        references = [record.targets or [record.source] for record in self.gold]
        rows = []
        for turn in range(max(map(len, references))):
            asked = [
                self.levels.of_pair(record.source, targets[turn % len(targets)])
                for record, targets in zip(self.gold, references, strict=True)
            ]
            texts = [self.outputs[level - 1][index] for index, level in enumerate(asked)]
            rows.append(self.score(texts).values | {"control_accuracy": self._control_accuracy(texts, asked)})
        return {key: round(fmean(row[key] for row in rows), 6) for key in rows[0]}

    def _control_accuracy(self, texts: Sequence[str], asked: Sequence[int]) -> float:
        """The share of texts whose edit rate is of the level that was asked for."""
        hits = [
            self.levels.of_pair(record.source, text) == level
            for record, text, level in zip(self.gold, texts, asked, strict=True)
        ]
        return round(fmean(hits), 6)

    def table(
        self, language_model: str | Path | None = None, threshold: float = THRESHOLD
    ) -> dict[str, dict[str, float]]:
        """The figures of each level, of each chooser, and of "gold" and "oracle", by the row's name.

        `language_model` is a KenLM file, which adds the row "LM". `threshold` is that of the consensus.
        """
        choosers: dict[str, Chooser] = {"softmax": by_softmax}
        if language_model:
            choosers["LM"] = by_language_model(language_model, self.levels.chinese)
        choosers["consensus"] = Consensus(self.levels.chinese, threshold)

        rows = {}
        for level, texts, score in zip(self.levels.numbers, self.outputs, self.scores, strict=True):
            accuracy = self._control_accuracy(texts, [level] * len(texts))
            rows[f"level {level}"] = score.values | {"control_accuracy": accuracy}
        for name, choose in choosers.items():
            rows[name] = self.score([choose(proposals)[0] for proposals in self.proposals]).values
        rows["gold"] = self.gold_levels()
        rows["oracle"] = self.score(self.oracle()).values
        return rows
