"""Cutting a paragraph into what a model can take: its sentences, or parts of those that are too long."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from .edits import Edit
from .sentences import sentence_starts

MAX_CHARACTERS = 2000  # a longer sentence is cut before any tokenizer sees it

# Where to cut a sentence, best first: after a sentence that the splitter missed, a clause, a word, a character.
_CUT_PLACES = [regex.compile(pattern) for pattern in (r"[.!?]\s", r"[;:,]\s|[；：，、。！？]", r"\s", r"\X")]


class Part(NamedTuple):
    """`text[start:end]` is a sentence, or a part of one, without the whitespace around it.

    `cut_before` and `cut_after` say which of its ends lie inside a sentence.
    """

    start: int
    end: int
    cut_before: bool = False
    cut_after: bool = False

    def touches_cut(self, edit: Edit) -> bool:
        """Whether an edit, with offsets into the whole text, is at an end that lies inside a sentence.

        The model takes such an end for a sentence's, and adds a capital or a full stop there.
        """
        return (self.cut_before and edit.start == self.start) or (self.cut_after and edit.end == self.end)


def _best_cut(text: str, start: int, end: int) -> int:
    """The best place to cut `text[start:end]`, within its middle half."""
    middle, margin = (start + end) // 2, (end - start) // 4
    for pattern in _CUT_PLACES:
        places = [match.end() for match in pattern.finditer(text, start + margin, end - margin - 1)]
        if places:
            return min(places, key=lambda place: abs(place - middle))
    return middle


def _halved_to_fit(text: str, part: Part, fits: Callable[[str], bool]) -> Iterator[Part]:
    content = text[part.start : part.end]
    start = part.end - len(content.lstrip())
    content = content.strip()
    part = part._replace(start=start, end=start + len(content))
    if content and fits(content):
        yield part
    elif len(content) > 1:
        cut = _best_cut(text, part.start, part.end)
        yield from _halved_to_fit(text, part._replace(end=cut, cut_after=True), fits)
        yield from _halved_to_fit(text, part._replace(start=cut, cut_before=True), fits)


def cut_to_fit(text: str, fits: Callable[[str], bool]) -> Iterator[Part]:
    """The sentences of one paragraph, in order. A sentence is halved until `fits` accepts each of its parts.

    Whitespace between the parts belongs to none of them, and nor does a single character that `fits` refuses.
    """
    for start, end in pairwise([0, *sentence_starts(text), len(text)]):
        cut_before = False
        while end - start > MAX_CHARACTERS:
            cut = _best_cut(text, start, start + MAX_CHARACTERS)
            yield from _halved_to_fit(text, Part(start, cut, cut_before, cut_after=True), fits)
            start, cut_before = cut, True
        yield from _halved_to_fit(text, Part(start, end, cut_before), fits)
