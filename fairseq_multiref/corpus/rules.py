"""Cleaning rules. Each takes a record and returns that same object, a changed one, or None to remove it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import regex

from ..text.distance import edit_rate, units
from ..text.sentences import compared_sentences, is_short
from ..text.simplifying import to_mainland, to_simplified
from .records import Record

MOST_RATIO = 1.5

_EMOJI = regex.compile(r"[0-9#*]\ufe0f?\u20e3|[\p{Emoji}--\p{ASCII}][\ufe0f\u200d\U000e0020-\U000e007f]*", regex.V1)
_WORD = re.compile(r"[^\W_]")
_NOT_WORDING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_STRAY = "•●＊*-–—”’」】]},，.。、|=：>·･#<_+;；？"
_RUN = re.compile(r"([。，、；：？！,;:?!…—.])\1+")
_WHOLE = {"…": "……", ".": "……", "—": "——"}


@dataclass(frozen=True)
class Rule:
    """A rule that `reads_references` must not meet annotators' markers. A `chinese` one would ruin other text."""

    apply: Callable[[Record], Record | None]
    reads_references: bool = False
    chinese: bool = False


def _revised(record: Record, source: str, references: Iterable[str]) -> Record | None:
    """A record goes with its source's text or its last reference. A changed one no longer has its M2 block."""
    references = tuple(references)
    if source == record.source and references == record.references:
        return record
    references = tuple(filter(None, references))
    if not source or (record.references and not references):
        return None
    return Record(record.id, source, references, miscounted=record.miscounted)


def _drop_records(unwanted: Callable[[Record], object]) -> Rule:
    return Rule(lambda record: None if unwanted(record) else record)


def _drop_references(unwanted: Callable[[str, str], object]) -> Rule:
    def apply(record: Record) -> Record | None:
        source = record.source
        for text in record.references:
            if unwanted(source, text):  # seldom, and only then is anything built
                return _revised(record, source, [text for text in record.references if not unwanted(source, text)])
        return record

    return Rule(apply, reads_references=True)


def _rewrite(change: Callable[[str], str], sources: bool = False, chinese: bool = True) -> Rule:
    def apply(record: Record) -> Record | None:
        return _revised(record, change(record.source) if sources else record.source, map(change, record.references))

    return Rule(apply, reads_references=True, chinese=chinese)


def _without_spaces(text: str) -> str:
    return "".join(text.split()).replace("\u200b", "")


def _without_emoji(text: str) -> str:
    return _EMOJI.sub("", text).strip()


def _collapse(run: re.Match[str]) -> str:
    return _WHOLE.get(run[1], run[1])


def _out_of_proportion(source: str, reference: str) -> bool:
    return len(source) > MOST_RATIO * len(reference) or len(reference) > MOST_RATIO * len(source)


def _is_damaged(record: Record) -> bool:
    return any("\N{REPLACEMENT CHARACTER}" in text for text in (record.source, *record.references))


def _wording(text: str) -> str:
    """A text's letters and digits, which other rules leave alone. A text without any keeps its punctuation."""
    text = unicodedata.normalize("NFKC", _without_emoji(text)).casefold()
    return _NOT_WORDING.sub("", text) or _without_spaces(text)


def exclusion(texts: Iterable[str]) -> Rule:
    """Drops a record whose source is one of these texts or of their sentences, or holds one that is not short."""
    listed = {_wording(part) for text in texts for part in (text, *compared_sentences(text))} - {""}

    def is_listed(record: Record) -> bool:
        if _wording(record.source) in listed:
            return True
        return any(_wording(part) in listed and not is_short(part) for part in compared_sentences(record.source))

    return _drop_records(is_listed)


def length_limit(most: int, chinese: bool) -> Rule:
    pairs = _drop_references(lambda _, reference: len(units(reference, chinese)) > most)
    return Rule(lambda record: None if len(units(record.source, chinese)) > most else pairs.apply(record), True)


def rate_limit(most: float, chinese: bool) -> Rule:
    return _drop_references(lambda source, reference: edit_rate(source, reference, chinese) > most)


MARKERS = Rule(lambda record: _revised(record, record.source, record.targets))
# These are not in the paper's recipe. They apply before records are split into sentences or excluded.
EARLY_RULES = {
    "damaged": _drop_records(_is_damaged),
    "simplify-all": _rewrite(to_mainland, sources=True),
}

# In the order in which they apply. Together they are the Lang-8 recipe of Liu et al. 2024.
RULES = {
    "miscounted": _drop_records(lambda record: record.miscounted),
    "unreferenced": _drop_records(lambda record: not record.references),
    "spaces": _rewrite(_without_spaces, sources=True),
    "emoji": _rewrite(_without_emoji, sources=True, chinese=False),
    "ratio": _drop_references(_out_of_proportion),
    "leading": _rewrite(lambda text: text.lstrip(_STRAY)),
    "runs": _rewrite(lambda text: _RUN.sub(_collapse, text)),
    "simplify": _rewrite(to_simplified),
    "wordless": _drop_references(lambda source, reference: not (_WORD.search(source) and _WORD.search(reference))),
    "unchanged": _drop_references(lambda source, reference: source.split() == reference.split()),
}
