"""Splitting Chinese or English text into sentences."""

from collections.abc import Sequence
from itertools import pairwise

import regex
import sentencex

# A sentence is short if it has fewer Chinese characters than this, and also fewer words.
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
_ENOUGH_CHARACTERS = regex.compile(rf"(?:\P{{Han}}*+\p{{Han}}){{{MIN_CHARACTERS}}}")
_WORD = regex.compile(r"[[\p{L}\p{M}]--\p{Han}]+", regex.V1)


def _may_hold_several(text: str) -> bool:
    """Whether a word follows a mark that can end a sentence. This is far quicker than the splitter."""
    return _WORD_AFTER_END.match(text) is not None


def _possible_starts(text: str) -> list[int]:
    """Every position at which the sentencex library starts a sentence, other than 0."""
    if not _may_hold_several(text):
        return []
    starts: list[int] = []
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
    """The position in `text` at which each sentence after the first begins."""
    return [start for start in _possible_starts(text) if _SURE_START.match(text, start)]


def cut_at(text: str, positions: Sequence[int]) -> list[str]:
    """The pieces of `text` between the ascending `positions`, without the whitespace around them."""
    return [text[start:end].strip() for start, end in pairwise([0, *positions, len(text)])]


def split_sentences(text: str) -> list[str]:
    """The sentences of a Chinese or English text, without the whitespace around them."""
    return [sentence for sentence in cut_at(text, sentence_starts(text)) if sentence]


def compared_sentences(text: str) -> list[str]:
    """The sentences by which one text is looked for in another, or none if the text is a single sentence.

    This cuts more often than `split_sentences`, since another corpus may have cut there: also inside quotations and
    brackets, whose marks are left out, and before a small letter.
    """
    if not _may_hold_several(text):
        return []
    text = _QUOTES_AND_BRACKETS.sub("", text)
    sentences = [sentence for sentence in cut_at(text, _possible_starts(text)) if sentence]
    return sentences if len(sentences) > 1 else []


def is_short(sentence: str) -> bool:
    """Whether unrelated writers could well have written this same sentence, such as a greeting."""
    return not _ENOUGH_CHARACTERS.match(sentence) and len(_WORD.findall(sentence)) < MIN_WORDS
