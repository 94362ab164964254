"""Cutting a text into what a model can take: sentences, or parts of long ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import regex

from ..corpus.sentences import sentence_starts
from ..text.english import is_tokenized
from ..text.language import is_chinese

LINE_END = regex.compile(r"\r\n|\r|\n")
_LONGEST = 2000  # characters; a longer sentence is cut before any tokenizer sees it
_ENDED = regex.compile(r"""(?r)[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pf}"']*\Z""")
_CHINESE_CLAUSE = regex.compile(r"(?s)^\P{Han}*+\p{Han}.*[，。！？；]")
_SHORTEST_WRAPPED = 40
_GOES_ON = regex.compile(r"[ \t]*\p{Ll}")
_MARKERS = regex.compile(r"(?:[\s\x1c-\x1f\ufeff]|(?:[-*+•>#]+|\d{1,3}[.)]|\[[ x]\])(?=\s))*+")  # of lists and headings
_CUTS = [regex.compile(pattern) for pattern in (r"[.!?]\s", r"[;:,]\s|[；：，、。！？]", r"\s", r"\X")]


@dataclass(frozen=True)
class Sentence:
    """`text` starts at `start` in the user's string.

    `unfinished` is for a line's end with no closing mark: perhaps a heading, a list item or a wrapped line.
    `small_item` is for a list item that starts with a small letter.
    `cut_before` and `cut_after` are for a part of a sentence, whose ends the model takes for a sentence's.
    """

    start: int
    text: str
    tokenized: bool = False
    unfinished: bool = False
    small_item: bool = False
    cut_before: bool = False
    cut_after: bool = False

    @cached_property
    def chinese(self) -> bool:
        """Chinese punctuation settles it, however many Latin words there are."""
        return bool(_CHINESE_CLAUSE.search(self.text)) or is_chinese([self.text])

    def part(self, start: int, end: int) -> "Sentence":
        text = self.text[start:end]
        return replace(
            self,
            start=self.start + start + len(text) - len(text.lstrip()),
            text=text.strip(),
            unfinished=self.unfinished and end == len(self.text),
            small_item=self.small_item and start == 0,
            cut_before=self.cut_before and start == 0,
            cut_after=self.cut_after and end == len(self.text),
        )


def is_wrapped(text: str, line_start: int, line_end: regex.Match) -> bool:
    """Whether a sentence goes on over this line end, as in hard-wrapped prose."""
    long = line_end.start() - line_start >= _SHORTEST_WRAPPED
    return long and bool(_GOES_ON.match(text, line_end.end())) and not _ENDED.match(text, line_start, line_end.start())


def _paragraphs(text: str, tokenized: bool | None, usually: bool) -> Iterator[Sentence]:
    """Lines, with wrapped ones joined unless the text is tokenized, which has a sentence on each."""
    start = line_start = 0
    for line_end in LINE_END.finditer(text + "\n"):
        if usually or not is_wrapped(text, line_start, line_end):
            markers = _MARKERS.match(text, start, line_end.start())
            line = text[markers.end() : line_end.start()].rstrip()
            style = is_tokenized(line, usually) if tokenized is None else tokenized
            item = bool(markers[0].strip("\ufeff").strip()) and line[:1].islower()
            yield Sentence(markers.end(), line, style, unfinished=not style and not _ENDED.match(line), small_item=item)
            start = line_end.end()
        line_start = line_end.end()


def _cut(text: str, start: int, end: int) -> int:
    """The best place to cut between `start` and `end`: near the middle, after a clause or else a word."""
    middle, margin = (start + end) // 2, (end - start) // 4
    for pattern in _CUTS:
        if places := [match.end() for match in pattern.finditer(text, start + margin, end - margin - 1)]:
            return min(places, key=lambda place: abs(place - middle))
    return middle


def _sentences(paragraph: Sentence) -> Iterator[Sentence]:
    text = LINE_END.sub(lambda match: " " * len(match[0]), paragraph.text)
    for start, end in pairwise([0, *sentence_starts(text), len(text)]):
        cut_before = False
        while end - start > _LONGEST:
            cut = _cut(text, start, start + _LONGEST)
            yield replace(paragraph.part(start, cut), cut_before=cut_before, cut_after=True)
            start, cut_before = cut, True
        if start < end:
            yield replace(paragraph.part(start, end), cut_before=cut_before)


def _fitted(sentence: Sentence, fits: Callable[[Sentence], bool]) -> Iterator[Sentence]:
    if fits(sentence):
        yield sentence
    elif (size := len(sentence.text)) > 1:
        cut = _cut(sentence.text, 0, size)
        yield from _fitted(replace(sentence.part(0, cut), cut_after=True), fits)
        yield from _fitted(replace(sentence.part(cut, size), cut_before=True), fits)


def split(text: str, fits: Callable[[Sentence], bool], tokenized: bool | None, usually: bool) -> Iterator[Sentence]:
    """In order, without the whitespace around them. `usually` is whether a line that doesn't show it is tokenized."""
    for paragraph in _paragraphs(text, tokenized, usually):
        for sentence in _sentences(paragraph):
            yield from _fitted(sentence, fits)
