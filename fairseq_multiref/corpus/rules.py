"""The cleaning rules that look at one record at a time. docs/corpora.md describes each."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import regex

from ..text.distance import edit_rate, units
from ..text.sentences import compared_sentences, is_short
from ..text.simplifying import to_mainland, to_simplified
from .records import Record

MAX_LENGTH_RATIO = 1.5

_EMOJI = regex.compile(r"[0-9#*]\ufe0f?\u20e3|[\p{Emoji}--\p{ASCII}][\ufe0f\u200d\U000e0020-\U000e007f]*", regex.V1)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_NOT_WORDING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_COMMON_MARKS = re.compile("[，。、；：？！“”‘’（）《》…— ,.?!]")
_COMMON_HAN = re.compile("[\u4e00-\u9fa50-9]+")  # with digits; normalising and case folding change none of these
_STRAY_MARKS = "•●＊*-–—”’」】]},，.。、|=：>·･#<_+;；？"
_REPEATED_MARK = re.compile(r"([。，、；：？！,;:?!…—.])\1+")
_DOUBLE_MARKS = {"…": "……", ".": "……", "—": "——"}  # the Chinese ellipsis and dash are two characters each


@dataclass(frozen=True)
class Rule:
    """One cleaning rule.

    Attributes:
        apply: takes a record, and returns that same object, a changed record, or None to remove it.
        reads_references: whether annotators' markers, such as "no error", must be resolved before it applies.
        chinese_only: whether it would ruin text in another language.
    """

    apply: Callable[[Record], Record | None]
    reads_references: bool = False
    chinese_only: bool = False


def _revised(record: Record, source: str, references: Iterable[str]) -> Record | None:
    """The record with these texts, and without its M2 block if they are new.

    Returns None, to remove the record, if its source is now empty or none of its references is left.
    """
    references = tuple(references)
    if source == record.source and references == record.references:
        return record
    references = tuple(filter(None, references))
    if not source or (record.references and not references):
        return None
    return Record(record.id, source, references, miscounted=record.miscounted)


def _drop_records(is_unwanted: Callable[[Record], bool]) -> Rule:
    return Rule(lambda record: None if is_unwanted(record) else record)


def _drop_references(is_unwanted: Callable[[str, str], bool]) -> Rule:
    """A rule that removes each reference for which `is_unwanted(source, reference)` holds."""

    def apply(record: Record) -> Record | None:
        source = record.source
        for reference in record.references:
            if is_unwanted(source, reference):  # this is rare, so a new list is built only now
                return _revised(record, source, [text for text in record.references if not is_unwanted(source, text)])
        return record

    return Rule(apply, reads_references=True)


def _rewrite(change: Callable[[str], str], sources_too: bool = False, chinese_only: bool = True) -> Rule:
    """A rule that passes each reference, and with `sources_too` the source, through `change`."""

    def apply(record: Record) -> Record | None:
        source = change(record.source) if sources_too else record.source
        return _revised(record, source, map(change, record.references))

    return Rule(apply, reads_references=True, chinese_only=chinese_only)


def _without_spaces(text: str) -> str:
    return "".join(text.split()).replace("\N{ZERO WIDTH SPACE}", "")


def _without_emoji(text: str) -> str:
    return _EMOJI.sub("", text).strip()


def _single_mark(run: re.Match[str]) -> str:
    return _DOUBLE_MARKS.get(run[1], run[1])


def _is_out_of_proportion(source: str, reference: str) -> bool:
    return len(source) > MAX_LENGTH_RATIO * len(reference) or len(reference) > MAX_LENGTH_RATIO * len(source)


def _has_wordless_side(source: str, reference: str) -> bool:
    return not (_LETTER_OR_DIGIT.search(source) and _LETTER_OR_DIGIT.search(reference))


def _is_damaged(record: Record) -> bool:
    return any("\N{REPLACEMENT CHARACTER}" in text for text in (record.source, *record.references))


def plain_wording(text: str) -> str:
    """A text's letters and digits, normalised and in lower case. A text without any keeps its punctuation.

    No other rule changes these, so a text is recognised by them both before and after cleaning.
    """
    text = unicodedata.normalize("NFKC", _without_emoji(text)).casefold()
    return _NOT_WORDING.sub("", text) or _without_spaces(text)


def wording(text: str) -> str:
    """The same as `plain_wording`, with a shortcut for ordinary Chinese, which is slow to normalise."""
    if not text.isascii():
        without_marks = _COMMON_MARKS.sub("", text)
        if _COMMON_HAN.fullmatch(without_marks):
            return without_marks
    return plain_wording(text)


def exclusion(texts: Iterable[str]) -> Rule:
    """A rule that removes the records that repeat any of `texts`, going by their `wording`.

    A record goes if its source is one of the texts or of their sentences, or holds such a sentence that is not short.
    """
    listed = set()
    for text in texts:
        listed.add(wording(text))
        listed.update(map(wording, compared_sentences(text)))
    listed.discard("")

    def apply(record: Record) -> Record | None:
        if wording(record.source) in listed:
            return None
        for sentence in compared_sentences(record.source):
            if wording(sentence) in listed and not is_short(sentence):
                return None
        return record

    return Rule(apply)


def length_limit(max_length: int, chinese: bool) -> Rule:
    """A rule that removes the pairs with a side of over `max_length` words, or characters for Chinese."""
    drop_long_references = _drop_references(lambda _, reference: len(units(reference, chinese)) > max_length)

    def apply(record: Record) -> Record | None:
        if len(units(record.source, chinese)) > max_length:
            return None
        return drop_long_references.apply(record)

    return Rule(apply, reads_references=True)


def rate_limit(max_rate: float, chinese: bool) -> Rule:
    """A rule that removes the references whose edit rate is over `max_rate`."""
    return _drop_references(lambda source, reference: edit_rate(source, reference, chinese) > max_rate)


# Resolves annotators' markers: "no error" becomes the source, and the others are removed.
MARKERS = Rule(lambda record: _revised(record, record.source, record.targets))

# These apply before records are split into sentences or excluded.
EARLY_RULES = {
    "damaged": _drop_records(_is_damaged),
    "simplify-all": _rewrite(to_mainland, sources_too=True),
}

# The Lang-8 recipe of Liu et al. 2024, in the order in which its rules apply.
PAPER_RULES = {
    "miscounted": _drop_records(lambda record: record.miscounted),
    "unreferenced": _drop_records(lambda record: not record.references),
    "spaces": _rewrite(_without_spaces, sources_too=True),
    "emoji": _rewrite(_without_emoji, sources_too=True, chinese_only=False),
    "ratio": _drop_references(_is_out_of_proportion),
    "leading": _rewrite(lambda text: text.lstrip(_STRAY_MARKS)),
    "runs": _rewrite(lambda text: _REPEATED_MARK.sub(_single_mark, text)),
    "simplify": _rewrite(to_simplified),
    "wordless": _drop_references(_has_wordless_side),
    "unchanged": _drop_references(lambda source, reference: source.split() == reference.split()),
}
