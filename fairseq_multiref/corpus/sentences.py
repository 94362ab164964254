"""Splitting a record into records of one sentence each."""

from collections.abc import Iterator

from ..text.distance import alike
from ..text.edits import diff
from ..text.sentences import cut_at, sentence_starts
from .records import Record


def _corresponding_positions(source: str, reference: str) -> Iterator[tuple[int, int]]:
    """In order, the pairs of a position in the source and one in the reference that stand for the same place."""
    unchanged_from, shift = 0, 0
    for start, end, new_start, new_end in diff(source, reference):
        for position in range(unchanged_from, start + 1):
            yield position, position + shift
        # A changed stretch is lined up by its end.
        shift = new_end - end
        unchanged_from = end - min(end - start, new_end - new_start)
    for position in range(unchanged_from, len(source) + 1):
        yield position, position + shift


def _shared_starts(source: str, starts: set[int], reference: str) -> dict[int, int]:
    """Maps those of the source's sentence `starts` that the reference shares to their places in the reference.

    A start is shared only if the texts are alike both before and after it.
    """
    reference_starts = set(sentence_starts(reference))
    shared = {}
    last_old = last_new = 0
    for old, new in _corresponding_positions(source, reference):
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
    shared_by_reference = [_shared_starts(record.source, set(starts), reference) for reference in record.references]
    cuts = [start for start in starts if all(start in shared for shared in shared_by_reference)]
    if not cuts:
        return [record]
    sides = [cut_at(record.source, cuts)]
    for reference, shared in zip(record.references, shared_by_reference, strict=True):
        sides.append(cut_at(reference, [shared[cut] for cut in cuts]))
    parts = []
    for number, (source, *references) in enumerate(zip(*sides, strict=True), 1):
        if source:
            parts.append(Record(f"{record.id}.{number}", source, tuple(references), miscounted=record.miscounted))
    return parts
