"""Capitals for the edits of an uncased model, which sees and writes lower case only."""

import regex

from ..edits import Edit

_WORD = regex.compile(r"\p{L}+")
_SENTENCE_START = regex.compile(r"""(?<=(?:^|[.!?]["'”’)]*\s)[\s"'“‘(]*)""")
_ORDINARY_CAPITAL = regex.compile(r"(?!I\b)\p{Lu}\p{Ll}*\b")  # a word that may owe its capital to its place


def _names(source: str) -> dict[str, str]:
    """Maps the lower-case form of each word that has a capital inside a sentence to the source's form."""
    names = {"i": "I"}
    for word in _WORD.finditer(source):
        if not word[0].islower() and not _SENTENCE_START.match(source, word.start()):
            names[word[0].lower()] = word[0]
    return names


def with_capitals(source: str, edit: Edit) -> Edit:
    """The edit, changed so that a sentence still opens with a capital and a moved name keeps its own.

    An edit that puts another word first grows by one letter, whose case it changes.
    """
    start, end = edit.start, edit.end
    names = _names(source)
    replacement = _WORD.sub(lambda word: names.get(word[0], word[0]), edit.replacement)
    opens_sentence = source[start : start + 1].isupper() and _SENTENCE_START.match(source, start)
    if not opens_sentence:
        return Edit(start, end, replacement)

    if start == end and _ORDINARY_CAPITAL.match(source, end):
        replacement += source[end].lower()
        end += 1
    elif not replacement and source[end : end + 1].islower():
        replacement = source[end]
        end += 1
    return Edit(start, end, replacement[:1].upper() + replacement[1:])
