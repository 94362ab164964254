"""The edits that `errant_parallel` finds, in less time.

spaCy parses in batches, and only the sentences that a correction changes. The alignment is ours, since errant's is
slow. Merging the alignment into edits, and giving them types, is left to errant.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import errant
import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc

from ...corpus.m2 import Annotation
from ...corpus.progress import progress
from ..alignment import DistanceTable, PairBatch, cost_tables, token_ids
from .parsing import Parser

TextPair = tuple[str, str]  # a source and its correction, with single spaces between tokens
Step = tuple[str, int, int, int, int]  # as errant has it: the kind, the span in the source, and that in the target

_PAIRS_AT_ONCE = 256
_MAX_REMEMBERED_SOURCES = 10_000
_MAX_REMEMBERED_PAIRS = 100_000
_OPEN_CLASSES = [POS_IDS[name] for name in ("ADJ", "ADV", "NOUN", "VERB")]


class _Sentence:
    """A parsed sentence, with the attributes of its tokens that the costs need."""

    def __init__(self, doc: Doc, words: list[str]) -> None:
        self.doc, self.words = doc, words
        self.lowered, self.lemmas, self.pos = doc.to_array(["LOWER", "LEMMA", "POS"]).reshape(-1, 3).T
        self.is_open_class = (self.pos[:, None] == _OPEN_CLASSES).any(axis=1)


class _Alignment(NamedTuple):
    """What errant's merger reads of its own `Alignment`."""

    orig: Doc
    cor: Doc
    align_seq: list[Step]


def _substitution_costs(source: _Sentence, target: _Sentence) -> np.ndarray:
    """errant's costs [source tokens, target tokens]: by lemma, part of speech and spelling, and 0 for case alone."""
    lemma = np.where(source.lemmas[:, None] == target.lemmas, 0, 0.499)
    pos = np.where(source.is_open_class[:, None] & target.is_open_class, 0.25, 0.5)
    pos[source.pos[:, None] == target.pos] = 0
    spelling = cdist(source.words, target.words, scorer=Indel.normalized_distance, dtype=np.float64)
    return np.where(source.lowered[:, None] == target.lowered, 0, lemma + pos + spelling)


def _steps(table: DistanceTable) -> list[Step]:
    """The first cheapest alignment. errant merges insertions and deletions itself, and takes them a token at a time."""
    steps: list[Step] = []
    end = table.last_cell
    while end != (0, 0):
        kind, start, _ = table.moves(end)[0]
        if kind == "I":
            start = (end[0], end[1] - 1)
        elif kind == "D":
            start = (end[0] - 1, end[1])
        steps.append((kind, start[0], end[0], start[1], end[1]))
        end = start
    return steps[::-1]


def _align(pairs: Sequence[tuple[_Sentence, _Sentence]]) -> Iterator[tuple[int, _Alignment]]:
    """Each pair's index and alignment, in any order."""

    def batch_costs(batch: PairBatch) -> np.ndarray:
        height, width = len(batch.sources), len(batch.targets)
        costs = np.zeros((height, width, len(batch.indices)))
        for column, index in enumerate(batch.indices):
            own = _substitution_costs(*pairs[index])[: height - 1, : width - 1]
            costs[1 : 1 + own.shape[0], 1 : 1 + own.shape[1], column] = own
        return costs

    words = [(source.words, target.words) for source, target in pairs]
    for index, table in cost_tables(words, token_ids(words), batch_costs, reorder_any_case=True):
        source, target = pairs[index]
        yield index, _Alignment(source.doc, target.doc, _steps(table))


class BatchAnnotator:
    """Extracts typed edits. It remembers sources and pairs, which several systems' outputs largely share."""

    def __init__(self) -> None:
        self._parser = Parser()
        self._errant = errant.load("en", self._parser.nlp)
        self._sources: dict[str, _Sentence] = {}
        self._edits: dict[TextPair, list[Annotation]] = {}

    def annotate(self, pairs: Sequence[TextPair]) -> list[list[Annotation]]:
        """Each pair's edits, as those of annotator 0. A terminal shows the progress."""
        if len(self._edits) > _MAX_REMEMBERED_PAIRS:
            self._edits.clear()
        new_pairs = iter(
            progress([pair for pair in dict.fromkeys(pairs) if pair not in self._edits], "ERRANT", "pairs")
        )
        while chunk := list(islice(new_pairs, _PAIRS_AT_ONCE)):
            self._annotate_chunk(chunk)
        return [self._edits[pair] for pair in pairs]

    def _annotate_chunk(self, pairs: list[TextPair]) -> None:
        if len(self._sources) > _MAX_REMEMBERED_SOURCES:
            self._sources.clear()
        self._sources |= self._parse([source for source, _ in pairs if source not in self._sources])
        targets = self._parse([target for _, target in pairs])
        for index, alignment in _align([(self._sources[source], targets[target]) for source, target in pairs]):
            edits = [self._errant.classify(edit) for edit in self._errant.merge(alignment)]
            self._edits[pairs[index]] = [
                Annotation(edit.o_start, edit.o_end, edit.type, edit.c_str, 0) for edit in edits
            ]

    def _parse(self, texts: list[str]) -> dict[str, _Sentence]:
        words = {text: text.split() for text in texts}
        docs = self._parser.parse(list(words.values()))
        return {text: _Sentence(doc, own) for (text, own), doc in zip(words.items(), docs, strict=True)}
