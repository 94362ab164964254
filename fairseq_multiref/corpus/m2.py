"""The M2 format: a tokenized source and its annotators' edits.

A block is an S line with the source, and an A line for each edit, whose offsets count tokens:

    S He go home .
    A 1 2|||R:VERB:SVA|||goes|||REQUIRED|||-NONE-|||0

ChERRANT also writes a T line with each annotator's whole corrected sentence.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from .records import CANNOT_ANNOTATE, Record

NONE = "-NONE-"  # a correction that deletes
# Types that mark a sentence or an error without correcting it.
_NOT_CORRECTIONS = {"noop", "NA", "UNK", "Um"}
_MANY_BLOCKS = 100  # enough to tell an annotator who changed little from one who saw only part of a file
_A_LINE = re.compile(r"A +(-?\d+) +(-?\d+) *\|\|\|(.*?)\|\|\|(.*)\|\|\|.*?\|\|\|.*?\|\|\| *(\d+)")
_T_LINE = re.compile(r"T(\d+)(?:-A\d+)?(?: (.*))?")


class Annotation(NamedTuple):
    """One A line: tokens `start` up to `end` become `correction`, which is as written, with any alternatives."""

    start: int
    end: int
    type: str
    correction: str
    annotator: int


def no_edit(kind: str, annotator: int) -> Annotation:
    """The line of an annotator who found no error (noop) or couldn't annotate (NA)."""
    return Annotation(-1, -1, kind, NONE, annotator)


def _order_of_applying(edit: Annotation) -> tuple[int, bool, int]:
    """From left to right. At one position insertions come first, as they overlap nothing, then the widest edit."""
    return edit.start, edit.end > edit.start, -edit.end


@dataclass
class Block:
    """One sentence of an M2 file.

    Attributes:
        tokens: the source.
        annotations: the A lines, of all annotators.
        targets: the text of the T lines, by annotator.
        lines: every line after the S line, as written.
    """

    tokens: list[str]
    annotations: list[Annotation] = field(default_factory=list)
    targets: dict[int, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(["S " + " ".join(self.tokens), *self.lines])

    def add(self, annotations: list[Annotation], heading: str | None = None) -> None:
        """Adds one annotator's A lines, after the line `heading` if there is one."""
        self.annotations += annotations
        if heading:
            self.lines.append(heading)
        self.lines += ["A {} {}|||{}|||{}|||REQUIRED|||-NONE-|||{}".format(*edit) for edit in annotations]

    def by_annotator(self) -> dict[int, list[Annotation]]:
        """Each annotator's edits, in order of appearance. A block without A lines has one annotator, with none."""
        groups: dict[int, list[Annotation]] = {}
        for annotation in self.annotations:
            groups.setdefault(annotation.annotator, []).append(annotation)
        return groups or {0: []}

    def corrected(self, implied: Collection[int] = ()) -> list[list[str]]:
        """Each annotator's sentence, as tokens. An `implied` annotator who has no line here left it unchanged."""
        groups: dict[int, list[Annotation]] = {annotator: [] for annotator in implied}
        if self.annotations or not implied:
            groups |= self.by_annotator()
        sentences = []
        for annotator, annotations in sorted(groups.items()):
            if annotator in self.targets:
                sentences.append(self.targets[annotator].split())
            else:
                sentences.append(self._apply(annotations))
        return sentences

    def _apply(self, annotations: list[Annotation]) -> list[str]:
        """The tokens after each edit's first alternative. Of two that overlap, the outer counts, or the earlier."""
        if any(annotation.type == "NA" for annotation in annotations):
            return [CANNOT_ANNOTATE]
        tokens: list[str] = []
        done = 0
        for start, end, kind, correction, _ in sorted(annotations, key=_order_of_applying):
            if kind not in _NOT_CORRECTIONS and done <= start <= end <= len(self.tokens):
                first_alternative = correction.split("||")[0]
                tokens += self.tokens[done:start] + first_alternative.replace(NONE, "").split()
                done = end
        return tokens + self.tokens[done:]


def parse_m2(lines: Sequence[str], name: str) -> Iterator[Block]:
    """The blocks in the `lines` of the file `name`. Raises InputError for a line that is not M2."""
    block = None
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line:
            continue
        if line == "S" or line.startswith("S "):
            if block:
                yield block
            block = Block(line[2:].split())
            continue
        if block and (edit := _A_LINE.fullmatch(line)):
            start, end, kind, correction, annotator = edit.groups()
            block.annotations.append(Annotation(int(start), int(end), kind, correction, int(annotator)))
        elif block and (target := _T_LINE.fullmatch(line)):
            block.targets.setdefault(int(target[1]), target[2] or "")
        else:
            raise InputError(
                f"{name}:{number}: expected an M2 line, 'S tokens' or "
                f"'A start end|||type|||correction|||REQUIRED|||-NONE-|||annotator', found {line[:40]!r}"
            )
        block.lines.append(line)
    if block:
        yield block


def implied_annotators(blocks: Sequence[Block]) -> set[int]:
    """The annotators whose absence from a block means that they left its sentence unchanged.

    There are none in a file that says so with noop, or has ChERRANT's T lines. An annotator who is in less than a
    quarter of a large file's edited blocks only added references for some sentences, as in NLPCC-2018's test set.
    """
    for block in blocks:
        if block.targets or any(edit.type == "noop" for edit in block.annotations):
            return set()
    edited = [block for block in blocks if block.annotations]
    counts = Counter(annotator for block in edited for annotator in block.by_annotator())
    if len(edited) < _MANY_BLOCKS:
        return set(counts)
    return {annotator for annotator, count in counts.items() if count >= len(edited) / 4}


def record_block(record: Record) -> Block:
    """The block of a record that came from an M2 file."""
    return next(parse_m2((record.m2 or "S").split("\n"), f"the M2 block of record {record.id}"))


def format_m2(blocks: Iterable[Block]) -> str:
    """The text of an M2 file with these blocks."""
    return "".join(f"{block}\n\n" for block in blocks)
