"""Capitals for the edits of an uncased model, which sees and writes lower case only."""

import regex

_WORD = regex.compile(r"\p{L}+")
_SENTENCE_START = regex.compile(r"""(?<=(?:^|[.!?]["'”’)]*\s)[\s"'“‘(]*)""")
_ORDINARY_CAPITAL = regex.compile(r"(?!I\b)\p{Lu}\p{Ll}*\b")  # a word that may owe its capital to its place


def with_capitals(source: str, start: int, end: int, replacement: str) -> tuple[int, int, str]:
    """The edit of `source[start:end]`, such that a sentence still opens with a capital and a moved name keeps its own.

    An edit that puts another word first grows by one letter, whose case it changes.
    """
    names = {"i": "I"}
    for word in _WORD.finditer(source):
        if not word[0].islower() and not _SENTENCE_START.match(source, word.start()):
            names[word[0].lower()] = word[0]
    replacement = _WORD.sub(lambda word: names.get(word[0], word[0]), replacement)
    if not (source[start : start + 1].isupper() and _SENTENCE_START.match(source, start)):
        return start, end, replacement

    if start == end and _ORDINARY_CAPITAL.match(source, end):
        end, replacement = end + 1, replacement + source[end].lower()
    elif not replacement and source[end : end + 1].islower():
        end, replacement = end + 1, source[end]
    return start, end, replacement[:1].upper() + replacement[1:]
