"""ChERRANT's edits, as M2 blocks."""

from collections.abc import Sequence

from ...corpus import Record
from ...corpus.m2 import NONE, Annotation, Block, no_edit
from ...corpus.records import CANNOT_ANNOTATE, NO_ERROR
from ...errors import InputError
from ..metric import Refuse
from ..settings import Settings
from ..spans import SpanMetric
from .alignment import tables
from .merging import Path, alternatives
from .tables import confusions, thesaurus
from .tokens import simplify, tokenize

MAX_TOKENS = 1500
_TYPES = {"T": "W", "S": "S", "I": "M", "D": "R"}


def _add_edits(block: Block, annotator: int, target: list[str], paths: list[Path]) -> None:
    for number, path in enumerate(paths):
        edits = [
            Annotation(start[0], end[0], _TYPES[kind], " ".join(target[start[1] : end[1]]) or NONE, annotator)
            for kind, start, end in path
        ]
        block.add(edits, f"T{annotator}-A{number} {' '.join(target)}")


def _is_correct(record: Record) -> bool:
    """Whether no annotator found an error. One of punctuation counts, even if punctuation is not scored."""
    unchanged = (NO_ERROR, "".join(record.source.split()))
    return all("".join(reference.split()) in unchanged for reference in record.references)


class Cherrant(SpanMetric):
    token_separator = ""

    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        super().__init__(gold, settings)
        thesaurus(), confusions()  # a missing table is an error now, not after an epoch of training
        self._sources = [tokenize(record.source, settings) for record in gold]
        if all(record.m2 for record in gold):
            for number, (tokens, block) in enumerate(zip(self._sources, self.gold_blocks, strict=True), 1):
                if tokens != block.tokens:
                    raise InputError(
                        f"gold sentence {number} is not tokenized as --tokens {settings.tokens} --punctuation "
                        f"{settings.punctuation} has it; for words use --metric m2, or give the references as text"
                    )

    def _is_skipped(self, record: Record, references: dict[int, list[Annotation]]) -> bool:
        if self.settings.correct_sentences == "skip" and _is_correct(record):
            return True
        kinds = {edit.type for edits in references.values() for edit in edits}
        return (len(references) == 1 and kinds == {"NA"}) or super()._is_skipped(record, references)

    def extract(self, targets: Sequence[Sequence[str]], refuse: Refuse) -> list[Block]:
        tokens = [[tokenize(simplify(text), self.settings) for text in texts] for texts in targets]
        changed = []
        for index, (source, sentences) in enumerate(zip(self._sources, tokens, strict=True)):
            for annotator, target in enumerate(sentences):
                if "".join(target) in (NO_ERROR, CANNOT_ANNOTATE, "".join(source)):
                    continue
                if (longest := max(len(source), len(target))) > MAX_TOKENS:
                    refuse(index, f"{longest:,} tokens are over ChERRANT's limit here of {MAX_TOKENS:,}")
                else:
                    changed.append((index, annotator))
        found = {}
        for at, table in tables([(self._sources[index], tokens[index][annotator]) for index, annotator in changed]):
            found[changed[at]] = alternatives(table, self.settings.alignments == "first")
            if found[changed[at]] is None:
                refuse(changed[at][0], "too many equally cheap alignments to list; --alignments first takes one")

        blocks = [Block(source) for source in self._sources]
        for index, block in enumerate(blocks):
            for annotator, target in enumerate(tokens[index]):
                if paths := found.get((index, annotator)):
                    _add_edits(block, annotator, target, paths)
                elif "".join(target) == CANNOT_ANNOTATE != "".join(block.tokens):
                    block.add([no_edit("NA", annotator)], f"T{annotator} {CANNOT_ANNOTATE}")
                else:
                    block.add([no_edit("noop", annotator)], f"T{annotator} {NO_ERROR}")
        return blocks
