"""The sentences of a passage, each with what the corrector must know about its form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import regex

from ..text.cutting import Part, cut_to_fit
from ..text.english import is_tokenized
from ..text.language import is_chinese_sentence
from .options import CorrectionOptions
from .passages import Passage

LINE_END = regex.compile(r"\r\n|\r|\n")
MIN_WRAPPED_LINE = 40  # characters; a shorter line of plain text was ended on purpose

_CLOSING_MARK = regex.compile(r"""(?r)[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pf}"']*\Z""")
_HARD_BREAK = regex.compile(r"(?r)(?:  |\\)\Z")
_SMALL_START = regex.compile(r"[ \t]*\p{Ll}")
_LINE_MARKERS = regex.compile(r"(?:[\s\x1c-\x1f]|(?:[-*+•>#]+|\d{1,3}[.)]|\[[ xX]\])(?=\s))*+")  # lists, headings


@dataclass(frozen=True)
class Sentence:
    """A sentence, or a part of a long one. `part` says where its `text` lies in the passage's."""

    text: str
    part: Part
    chinese: bool
    tokenized: bool  # whether it has spaces before its punctuation
    unfinished: bool = False  # it ends a line and has no closing mark, like a heading, and must not gain one
    keeps_first_letter: bool = False  # it opens a list item or the like, and must not gain a capital


def goes_on(line: str, following: str, joins_lines: bool) -> bool:
    """Whether the sentence at the end of a line goes on in the `following` text.

    It does in a Markdown paragraph (`joins_lines`), and in plain text that looks hard-wrapped.
    """
    if _CLOSING_MARK.match(line):
        return False
    if joins_lines:
        return not _HARD_BREAK.match(line)
    return len(line) >= MIN_WRAPPED_LINE and bool(_SMALL_START.match(following))


def lines_with_ends(text: str) -> Iterator[tuple[int, int, int]]:
    """For each line: its start, its end, and the start of the next."""
    start = 0
    for line_end in LINE_END.finditer(text):
        yield start, line_end.start(), line_end.end()
        start = line_end.end()
    if start < len(text):
        yield start, len(text), len(text)


def _paragraphs(text: str, joins_lines: bool, line_is_sentence: bool) -> Iterator[tuple[int, int]]:
    """The spans of the text's lines, with wrapped ones joined."""
    paragraph_start = 0
    for start, end, after in lines_with_ends(text):
        following = text[after : after + 100]
        if line_is_sentence or not following or not goes_on(text[start:end], following, joins_lines):
            yield paragraph_start, end
            paragraph_start = after


def split_passage(
    passage: Passage, options: CorrectionOptions, default_tokenized: bool, fits: Callable[[Sentence], bool]
) -> Iterator[Sentence]:
    """The sentences of a passage, in order, each cut into parts until `fits` accepts them.

    `default_tokenized` is for a line whose own punctuation doesn't show whether it is tokenized.
    """
    text, layout = passage.text, passage.layout
    for start, end in _paragraphs(text, layout.joins_lines, default_tokenized and not layout.joins_lines):
        markers = _LINE_MARKERS.match(text, start, end)
        paragraph = LINE_END.sub(lambda line_end: " " * len(line_end[0]), text[markers.end() : end].rstrip())
        tokenized = options.tokenized
        if tokenized is None:
            tokenized = is_tokenized(paragraph, default_tokenized)
        is_item = bool(markers[0].strip()) or (start == 0 and layout.keeps_first_letter)
        unfinished = not tokenized and not _CLOSING_MARK.match(paragraph)

        def sentence_of(content: str, tokenized: bool = tokenized) -> Sentence:
            return Sentence(content, Part(0, len(content)), is_chinese_sentence(content, options.language), tokenized)

        for part in cut_to_fit(paragraph, lambda content: fits(sentence_of(content))):
            yield replace(
                sentence_of(paragraph[part.start : part.end]),
                part=part._replace(start=markers.end() + part.start, end=markers.end() + part.end),
                unfinished=unfinished and part.end == len(paragraph),
                keeps_first_letter=is_item and part.start == 0,
            )
