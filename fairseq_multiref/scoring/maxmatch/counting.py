"""Counting a hypothesis's edits against each annotator, and choosing among annotators."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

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
            GoldEdit(start, end, tuple("" if text == NONE else text.strip() for text in correction.split("||")), kind)
            for start, end, kind, correction, _ in annotations
            if kind != "noop" and 0 <= start <= len(block.tokens) and 0 <= end <= len(block.tokens)
        ]
        for annotator, annotations in sorted(block.by_annotator().items())
    }


class Match(NamedTuple):
    """Against one annotator. `made` are those of its edits that the hypothesis has."""

    counts: Counts
    made: Sequence[GoldEdit] = ()


def match(lattice: Lattice, arcs: list[Arc], gold: list[GoldEdit]) -> Match:
    made, unused = [], 0
    for arc in arcs:
        for at in range(unused, len(gold)):
            if lattice.matches(arc, gold[at]):
                made.append(gold[at])
                unused = at + 1
    return Match(Counts(len(made), len(arcs) - len(made), len(gold) - len(made)), made)


def sentence_matches(source: list[str], hypothesis: list[str], golds: list[list[GoldEdit]]) -> list[Match] | None:
    """The match with each annotator, or None past the limits."""
    if hypothesis == source:
        return [Match(Counts(fn=len(gold))) for gold in golds]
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
    return [match(lattice, arcs, gold) for arcs, gold in zip(paths, golds, strict=True)]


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
        wanted, found = Counter[str](), Counter[str]()
        for index, (block, hypothesis) in enumerate(zip(self._blocks, hypotheses, strict=True)):
            golds = gold_edits(block)
            if (options := sentence_matches(block.tokens, hypothesis.split(), list(golds.values()))) is None:
                refuse(
                    index,
                    f"too long and unlike its source: over {MAX_TOKENS:,} tokens or {MAX_NODES:,} alignment points",
                )
                options = [Match(Counts(fn=len(gold))) for gold in golds.values()]
            matches = dict(zip(golds, options, strict=True))
            annotator = max(matches, key=lambda one: self._rank(total.plus(matches[one].counts)))
            chosen.append((annotator, matches[annotator].counts))
            total = total.plus(matches[annotator].counts)
            wanted.update(edit.type for edit in golds[annotator])
            found.update(edit.type for edit in matches[annotator].made)
        score = self._from_counts(chosen)
        score.types = {kind: Counts(found[kind], 0, wanted[kind] - found[kind]) for kind in wanted}
        return score
