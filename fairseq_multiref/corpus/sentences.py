"""Splitting a text into sentences, and a record into records of one sentence each."""

from collections.abc import Iterator
from itertools import pairwise

import Levenshtein
import regex
import sentencex

from ..text.distance import alike
from ..text.language import HAN
from .records import Record

# A sentence below both sizes is short.
MIN_CHARACTERS = 8
MIN_WORDS = 6

_WINDOW = 2000  # characters split at a time; the splitter's time grows with the square of a Chinese text's length
_WORD_AFTER_END = regex.compile(r"[^\p{Sentence_Terminal}\n]*+.[^\p{L}\p{N}]*+.", regex.DOTALL)
_SURE_START = regex.compile(
    r"""
    (?![，,、；;：:])  # a sentence goes on after a quoted question and a comma
    (?:
        (?<=[^\s\p{ASCII}])  # after a mark that isn't Latin, such as 。
      | (?<=\s)(?!\p{Ll})  # after a space, unless a small letter suggests an abbreviation
      | (?<=\p{Han}(?:[!?]+|\.))(?=\p{Han})  # after a Latin mark between Chinese characters
    )
    """,
    regex.VERBOSE,
)
_QUOTES_AND_BRACKETS = regex.compile(r"""(?!\b’\p{Latin})[\p{Ps}\p{Pe}\p{Pi}\p{Pf}"＂]""")  # but not an apostrophe
_WORD = regex.compile(r"[[\p{L}\p{M}]--\p{Han}]+", regex.V1)


def _possible_starts(text: str) -> list[int]:
    """Wherever sentencex starts a sentence after the first."""
    starts: list[int] = []
    if not _WORD_AFTER_END.match(text):  # most texts, and far quicker than the splitter
        return starts
    offset = 0
    while True:
        # One set of rules serves both languages.
        boundaries = sentencex.get_sentence_boundaries("en", text[offset : offset + _WINDOW])
        found = [offset + boundary["start_index"] for boundary in boundaries if boundary["start_index"] > 0]
        starts += found
        if offset + _WINDOW >= len(text):
            return starts
        offset = found[-1] if found else offset + _WINDOW // 2


def sentence_starts(text: str) -> list[int]:
    """The position at which each sentence after the first begins."""
    return [start for start in _possible_starts(text) if _SURE_START.match(text, start)]


def _pieces(text: str, cuts: list[int]) -> list[str]:
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]


def split_sentences(text: str) -> list[str]:
    """The sentences of a Chinese or English text, without the whitespace around them."""
    return [sentence for sentence in _pieces(text, sentence_starts(text)) if sentence]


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
    sides = [_pieces(record.source, cuts)]
    for reference, places in zip(record.references, shared, strict=True):
        sides.append(_pieces(reference, [places[cut] for cut in cuts]))
    return [
        Record(f"{record.id}.{number}", source, tuple(references), miscounted=record.miscounted)
        for number, (source, *references) in enumerate(zip(*sides, strict=True), 1)
        if source
    ]


def compared_sentences(text: str) -> list[str]:
    """The sentences by which one text is looked for in another, or none if the text is a single sentence.

    This cuts more often than `split_sentences`, since another corpus may have cut there: also inside quotations and
    brackets, whose marks are left out, and before a small letter.
    """
    if not _WORD_AFTER_END.match(text):
        return []
    text = _QUOTES_AND_BRACKETS.sub("", text)
    sentences = [sentence for sentence in _pieces(text, _possible_starts(text)) if sentence]
    return sentences if len(sentences) > 1 else []


def is_short(sentence: str) -> bool:
    """Whether unrelated writers could well have written this same sentence, such as a greeting."""
    return len(HAN.findall(sentence)) < MIN_CHARACTERS and len(_WORD.findall(sentence)) < MIN_WORDS
