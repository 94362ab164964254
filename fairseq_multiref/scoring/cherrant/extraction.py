"""ChERRANT's edits, as M2 blocks."""

from collections.abc import Sequence

from ...corpus import Record
from ...corpus.m2 import NONE, Annotation, Block, no_edit
from ...corpus.records import CANNOT_ANNOTATE, NO_ERROR
from ...errors import InputError
from ..metric import Refuse
from ..settings import Settings
from ..spans import SpanMetric
from .costs import align
from .merging import Path, alternatives
from .tables import confusions, thesaurus
from .tokens import simplify, tokenize

MAX_TOKENS = 1500
_TYPES = {"T": "W", "S": "S", "I": "M", "D": "R"}  # by the kind of move: Word order, Substitution, Missing, Redundant


def _add_edits(block: Block, annotator: int, target: list[str], paths: list[Path]) -> None:
    """Adds each alternative list of edits, under a T line that shows the target."""
    for number, path in enumerate(paths):
        edits = [
            Annotation(start[0], end[0], _TYPES[kind], " ".join(target[start[1] : end[1]]) or NONE, annotator)
            for kind, start, end in path
        ]
        block.add(edits, f"T{annotator}-A{number} {' '.join(target)}")


def _is_correct(record: Record) -> bool:
    """Whether no annotator found an error. An error of punctuation counts, even if punctuation is not scored."""
    unchanged = (NO_ERROR, "".join(record.source.split()))
    return all("".join(reference.split()) in unchanged for reference in record.references)


class Cherrant(SpanMetric):
    token_separator = ""

    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        super().__init__(gold, settings)
        # Loaded now, so that a missing table is an error at once, and not after an epoch of training.
        thesaurus()
        confusions()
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
        types = {edit.type for edits in references.values() for edit in edits}
        if len(references) == 1 and types == {"NA"}:  # its only annotator couldn't annotate it
            return True
        return super()._is_skipped(record, references)

    def extract(self, targets: Sequence[Sequence[str]], refuse: Refuse) -> list[Block]:
        tokens = [[tokenize(simplify(text), self.settings) for text in texts] for texts in targets]
        found = self._find_edits(tokens, refuse)
        blocks = [Block(source) for source in self._sources]
        for index, block in enumerate(blocks):
            for annotator, target in enumerate(tokens[index]):
                if (index, annotator) in found:
                    _add_edits(block, annotator, target, found[index, annotator])
                elif "".join(target) == CANNOT_ANNOTATE and "".join(block.tokens) != CANNOT_ANNOTATE:
                    block.add([no_edit("NA", annotator)], f"T{annotator} {CANNOT_ANNOTATE}")
                else:
                    block.add([no_edit("noop", annotator)], f"T{annotator} {NO_ERROR}")
        return blocks

    def _find_edits(self, targets: list[list[list[str]]], refuse: Refuse) -> dict[tuple[int, int], list[Path]]:
        """By sentence and annotator, the alternative lists of edits of each target that changes its source."""
        changed = []
        for index, source in enumerate(self._sources):
            for annotator, target in enumerate(targets[index]):
                if "".join(target) in (NO_ERROR, CANNOT_ANNOTATE, "".join(source)):
                    continue
                longest = max(len(source), len(target))
                if longest > MAX_TOKENS:
                    refuse(index, f"{longest:,} tokens are over ChERRANT's limit here of {MAX_TOKENS:,}")
                else:
                    changed.append((index, annotator))

        found = {}
        pairs = [(self._sources[index], targets[index][annotator]) for index, annotator in changed]
        for position, table in align(pairs):
            index, annotator = changed[position]
            paths = alternatives(table, only_first=self.settings.alignments == "first")
            if paths is None:
                refuse(index, "too many equally cheap alignments to list; --alignments first takes one")
            else:
                found[index, annotator] = paths
        return found
