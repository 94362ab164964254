"""Splitting a record into records of one sentence each."""

from collections.abc import Iterator

import Levenshtein

from ..text.distance import alike
from ..text.sentences import cut_at, sentence_starts, split_sentences
from .records import Record

__all__ = ["sentence_starts", "split_record", "split_sentences"]


def _alignment(source: str, reference: str) -> Iterator[tuple[int, int]]:
    """Each pair of positions that a shortest way of editing the source into the reference passes through."""
    for operation, start, end, new_start, new_end in Levenshtein.opcodes(source, reference):
        if operation == "insert":
            yield from ((start, new) for new in range(new_start, new_end + 1))
        elif operation == "delete":
            yield from ((old, new_start) for old in range(start, end + 1))
        else:
            yield from zip(range(start, end + 1), range(new_start, new_end + 1), strict=False)


def _shared_starts(source: str, starts: set[int], reference: str) -> dict[int, int]:
    """Maps those of the source's sentence `starts` that the reference shares to their places in the reference."""
    reference_starts = set(sentence_starts(reference))
    shared = {}
    last_old = last_new = 0
    for old, new in _alignment(source, reference):
        if old not in starts or new not in reference_starts:
            continue
        if alike(source[last_old:old], reference[last_new:new]) and alike(source[old:], reference[new:]):
            shared[old] = new
            last_old, last_new = old, new
    return shared


def split_record(record: Record) -> list[Record]:
    """Cuts a record wherever its source and all its references start a sentence at corresponding places.

    Sentences that a reference joins or reorders stay together. The parts' ids end in ".1", ".2" and so on.
    """
    starts = sentence_starts(record.source)
    if not starts:
        return [record]
    shared = [_shared_starts(record.source, set(starts), reference) for reference in record.references]
    cuts = [start for start in starts if all(start in places for places in shared)]
    if not cuts:
        return [record]
    sides = [cut_at(record.source, cuts)]
    for reference, places in zip(record.references, shared, strict=True):
        sides.append(cut_at(reference, [places[cut] for cut in cuts]))
    return [
        Record(f"{record.id}.{number}", source, tuple(references), miscounted=record.miscounted)
        for number, (source, *references) in enumerate(zip(*sides, strict=True), 1)
        if source
    ]
