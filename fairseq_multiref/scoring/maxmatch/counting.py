"""Counting a hypothesis's edits against each annotator, and choosing among annotators."""

from collections.abc import Sequence

from ...corpus import Record
from ...corpus.m2 import NONE, Block, record_block
from ...errors import InputError
from ..metric import Counts, Metric, Refuse, Score
from ..settings import Settings
from . import listed
from .lattice import MAX_NODES, Arc, GoldEdit, Lattice

MAX_TOKENS = 3000
MAX_LISTED_NODES = 800


def gold_edits(block: Block) -> dict[int, list[GoldEdit]]:
    return {
        annotator: [
            GoldEdit(start, end, tuple("" if text == NONE else text.strip() for text in correction.split("||")))
            for start, end, kind, correction, _ in annotations
            if kind != "noop" and 0 <= start <= len(block.tokens) and 0 <= end <= len(block.tokens)
        ]
        for annotator, annotations in sorted(block.by_annotator().items())
    }


def count(lattice: Lattice, arcs: list[Arc], gold: list[GoldEdit]) -> Counts:
    correct = unused = 0
    for arc in arcs:
        for at in range(unused, len(gold)):
            if lattice.matches(arc, gold[at]):
                correct, unused = correct + 1, at + 1
    return Counts(correct, len(arcs) - correct, len(gold) - correct)


def sentence_counts(source: list[str], hypothesis: list[str], golds: list[list[GoldEdit]]) -> list[Counts] | None:
    """The counts against each annotator, or None past the limits."""
    if hypothesis == source:
        return [Counts(fn=len(gold)) for gold in golds]
    if (
        max(len(source), len(hypothesis)) > MAX_TOKENS
        or len((lattice := Lattice(source, hypothesis)).steps) > MAX_NODES
    ):
        return None
    if len(lattice.steps) <= MAX_LISTED_NODES:
        paths = listed.best_edits(lattice, golds)
    else:
        from . import swept  # numpy takes longer to load than most files take to score

        paths = swept.best_edits(lattice, golds)
    return [count(lattice, arcs, gold) for arcs, gold in zip(paths, golds, strict=True)]


class MaxMatch(Metric):
    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        super().__init__(gold, settings)
        if not all(record.m2 for record in gold):
            raise InputError("m2 needs the annotators' edits, so its gold must be an M2 file")
        self._blocks = list(map(record_block, gold))
        self.spaced_sources = [" ".join(block.tokens) for block in self._blocks]

    def _rank(self, total: Counts) -> tuple[float, int, float]:
        weight = self.settings.beta**2
        size = weight * (total.tp + total.fn) + (total.tp + total.fp)
        return (1 + weight) * total.tp / size if size else 1.0, total.tp, -size

    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> Score:
        total = Counts()
        chosen = []
        for index, (block, hypothesis) in enumerate(zip(self._blocks, hypotheses, strict=True)):
            golds = gold_edits(block)
            if (options := sentence_counts(block.tokens, hypothesis.split(), list(golds.values()))) is None:
                refuse(
                    index,
                    f"too long and unlike its source: over {MAX_TOKENS:,} tokens or {MAX_NODES:,} alignment points",
                )
                options = [Counts(fn=len(gold)) for gold in golds.values()]
            chosen.append(max(zip(golds, options, strict=True), key=lambda option: self._rank(total.plus(option[1]))))
            total = total.plus(chosen[-1][1])
        return self._from_counts(chosen)
