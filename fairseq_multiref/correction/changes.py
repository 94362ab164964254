"""An edit seen as words, which is how the guards look at it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import regex

from ..text import english
from ..text.edits import Edit
from ..text.runaway import WORD

# "dont" is two words to the guards, as "don't" is.
_NO_APOSTROPHE = regex.compile(r"\b(do|does|did|is|are|was|were|has|have|had|ca|wo|could|would|should)(?:nt|'nt|n t)\b")
CLAUSE_MARK = regex.compile(r"[,;:.!?，；：。！？]")
_COMPOUND_MARK = regex.compile(r"(?<=\w)[-/](?=\w)")


def words_of(text: str, chinese: bool) -> list[str]:
    """The text's words in lower case, without punctuation. In Chinese, each character is a word."""
    if chinese:
        return WORD.findall(text.lower())
    text = _NO_APOSTROPHE.sub(r"\1n't", _COMPOUND_MARK.sub(" ", text.lower()))
    return [token for token in english.tokenize(text) if any(map(str.isalnum, token))]


@dataclass(frozen=True)
class WordChange:
    """An edit of `sentence`, with the words that it removes (`old`) and writes (`new`)."""

    sentence: str
    edit: Edit
    old: list[str]
    new: list[str]

    @classmethod
    def of(cls, sentence: str, edit: Edit, chinese: bool) -> Self:
        old = words_of(sentence[edit.start : edit.end], chinese)
        return cls(sentence, edit, old, words_of(edit.replacement, chinese))

    @property
    def before(self) -> str:
        """The sentence up to the edit."""
        return self.sentence[: self.edit.start]

    @property
    def after(self) -> str:
        """The sentence from the edit's end."""
        return self.sentence[self.edit.end :]


def by_clause(changes: list[WordChange], boundary: regex.Pattern) -> list[list[WordChange]]:
    """A sentence's edits, in order, parted wherever `boundary` is found between two of them."""
    clauses = [[changes[0]]]
    for previous, change in pairwise(changes):
        if boundary.search(change.sentence[previous.edit.end : change.edit.start]):
            clauses.append([])
        clauses[-1].append(change)
    return clauses
