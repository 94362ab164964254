"""Counting a hypothesis's edits against each annotator, and choosing among annotators."""

from collections.abc import Sequence
from typing import NamedTuple

from ...corpus import Record
from ...corpus.m2 import NONE, Annotation, Block, record_block
from ...errors import InputError
from ..metric import Metric, Refuse
from ..scores import Counts, EditScore, SentenceScore
from ..settings import Settings
from . import listed
from .lattice import MAX_NODES, Arc, GoldEdit, Lattice

MAX_TOKENS = 3000
MAX_LISTED_NODES = 800  # a larger lattice has too many arcs to list


def gold_edits(block: Block) -> dict[int, list[GoldEdit]]:
    """Each annotator's edits, in order of annotator. As officially, an edit outside the sentence is ignored."""
    length = len(block.tokens)
    edits: dict[int, list[GoldEdit]] = {}
    for annotator, annotations in sorted(block.by_annotator().items()):
        edits[annotator] = []
        for start, end, edit_type, correction, _ in annotations:
            if edit_type != "noop" and 0 <= start <= length and 0 <= end <= length:
                corrections = ["" if text == NONE else text.strip() for text in correction.split("||")]
                edits[annotator].append(GoldEdit(start, end, tuple(corrections), edit_type))
    return edits


class AnnotatorMatch(NamedTuple):
    """A hypothesis against one annotator.

    `made` are the indices of the annotator's edits that it makes, and `false_arcs` its edits that match none.
    """

    counts: Counts
    made: Sequence[int] = ()
    false_arcs: Sequence[Arc] = ()


def match(lattice: Lattice, arcs: list[Arc], gold: list[GoldEdit]) -> AnnotatorMatch:
    """Matches a path's edits with one annotator's, from left to right.

    As officially, an edit that the annotator lists twice gives two true positives, and one false positive less.
    """
    made: list[int] = []
    false_arcs = []
    for arc in arcs:
        first_unused = made[-1] + 1 if made else 0
        matching = [index for index in range(first_unused, len(gold)) if lattice.matches(arc, gold[index])]
        made += matching
        if not matching:
            false_arcs.append(arc)
    return AnnotatorMatch(Counts(len(made), len(arcs) - len(made), len(gold) - len(made)), made, false_arcs)


def _matches_of_unchanged(golds: list[list[GoldEdit]]) -> list[AnnotatorMatch]:
    return [AnnotatorMatch(Counts(fn=len(gold))) for gold in golds]


def sentence_matches(
    source: list[str], hypothesis: list[str], golds: list[list[GoldEdit]]
) -> list[AnnotatorMatch] | None:
    """The hypothesis's match with each annotator's edits in `golds`, or None if it is past the limits."""
    if hypothesis == source:
        return _matches_of_unchanged(golds)
    if max(len(source), len(hypothesis)) > MAX_TOKENS:
        return None
    lattice = Lattice(source, hypothesis)
    if len(lattice.steps) > MAX_NODES:
        return None
    if len(lattice.steps) <= MAX_LISTED_NODES:
        paths = listed.best_edits(lattice, golds)
    else:
        from . import swept  # numpy takes longer to load than most files take to score

        paths = swept.best_edits(lattice, golds)
    return [match(lattice, arcs, gold) for arcs, gold in zip(paths, golds, strict=True)]


def _sentence_score(
    annotator: int, gold: list[GoldEdit], found: AnnotatorMatch, hypothesis: list[str]
) -> SentenceScore:
    right, false, missed = [], [], []
    for index, edit in enumerate(gold):
        annotation = Annotation(edit.start, edit.end, edit.type, "||".join(edit.corrections), annotator)
        if index in found.made:
            right.append(annotation)
        else:
            missed.append(annotation)
    for (start, new_start), (end, new_end) in found.false_arcs:
        false.append(Annotation(start, end, "", " ".join(hypothesis[new_start:new_end]), 0))
    return SentenceScore(annotator, found.counts, right, false, missed)


class MaxMatch(Metric):
    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        super().__init__(gold, settings)
        if not all(record.m2 for record in gold):
            raise InputError("m2 needs the annotators' edits, so its gold must be an M2 file")
        self._blocks = [record_block(record) for record in gold]
        self.spaced_sources = [" ".join(block.tokens) for block in self._blocks]

    def _rank(self, total: Counts) -> tuple[float, int, float]:
        """The official order of annotators: by F, then by more true positives, then by fewer edits."""
        weight = self.settings.beta**2
        weighted_edits = weight * (total.tp + total.fn) + (total.tp + total.fp)
        f = (1 + weight) * total.tp / weighted_edits if weighted_edits else 1.0
        return f, total.tp, -weighted_edits

    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> EditScore:
        """Each sentence takes the annotator who is best for the total so far, so the sentences' order matters."""
        too_long = f"too long and unlike its source: over {MAX_TOKENS:,} tokens or {MAX_NODES:,} alignment points"
        total = Counts()
        sentences = []
        for index, (block, hypothesis) in enumerate(zip(self._blocks, hypotheses, strict=True)):
            by_annotator = gold_edits(block)
            annotators, golds, tokens = list(by_annotator), list(by_annotator.values()), hypothesis.split()
            matches = sentence_matches(block.tokens, tokens, golds)
            if matches is None:
                refuse(index, too_long)
                matches = _matches_of_unchanged(golds)
            ranks = [self._rank(total.plus(found.counts)) for found in matches]
            best = ranks.index(max(ranks))
            sentences.append(_sentence_score(annotators[best], golds[best], matches[best], tokens))
            total = total.plus(matches[best].counts)
        return EditScore.of_sentences(sentences, self.settings.beta, self.false_edits_have_types)
