"""Fixed spans: the parts of a source, such as names and figures, that its correction must copy as they are.

This module maps them from characters to tokens, and checks an output against them.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import regex

from ...network.vocabulary import Vocabulary
from ...text.edits import Edit, apply_edits
from ...text.projection import Span
from ...text.tokenization.restore import LETTER, find_edits, piece_spans

_WORD = regex.compile(rf"{LETTER}+|\S", regex.V1)


def split_words(text: str) -> list[str]:
    """The words of a text. Each punctuation mark and each Chinese character is a word by itself."""
    return _WORD.findall(text)


def _count_occurrences(phrase: list[str], words: list[str]) -> int:
    return sum(words[start : start + len(phrase)] == phrase for start in range(len(words)))


def _overlapping(parts: Sequence[Span], span: Span) -> list[int]:
    """The indices of the parts that share a character with `span`."""
    return [index for index, (start, end) in enumerate(parts) if max(start, span[0]) < min(end, span[1])]


def _joined(spans: Iterable[Span], if_touching: bool) -> list[Span]:
    """The spans in order, with those that overlap made one. With `if_touching`, also those that only touch."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and (start < joined[-1][1] or (if_touching and start == joined[-1][1])):
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _breaks(edit: Edit, span: Span) -> bool:
    """Whether the edit changes a character of the span, or inserts something between two of them."""
    return edit.start < span[1] and span[0] < edit.end


class FixedText:
    """A source `text` with character `spans` that must be copied: as they are, in order, and each once.

    The spans may be in any order, and may overlap. Each is widened to whole words, and loses the spaces at its ends.
    """

    def __init__(self, text: str, spans: Iterable[Span], vocabulary: Vocabulary) -> None:
        assert vocabulary.tokenizer
        self.text = text
        self.vocabulary = vocabulary
        self.tokenizer = vocabulary.tokenizer
        self._given_spans = list(spans)

    @cached_property
    def spans(self) -> list[Span]:
        """The spans as whole words, in order, and with something between any two."""
        words = [word.span() for word in _WORD.finditer(self.text)]
        widened = []
        for span in self._given_spans:
            if indices := _overlapping(words, span):
                widened.append((words[indices[0]][0], words[indices[-1]][1]))
        return _joined(widened, if_touching=True)

    def token_ranges(self, spans: Iterable[Span]) -> list[Span]:
        """Where `spans` of the text are in `vocabulary.output_ids(text)`, with any token that is partly in one."""
        pieces = piece_spans(self.text, self.tokenizer)
        first_piece = len(self.vocabulary.output_prefix)
        ranges = []
        for span in spans:
            if indices := _overlapping(pieces, span):
                ranges.append((first_piece + indices[0], first_piece + indices[-1] + 1))
        return _joined(ranges, if_touching=False)

    def breaking_edits(self, output: Sequence[int]) -> list[Edit]:
        """The edits of an output, given as token ids, that change a span or insert something into one."""
        return [edit for edit in self._edits(output) if self.broken_spans([edit])]

    def broken_spans(self, edits: Sequence[Edit]) -> list[Span]:
        """The spans that these edits change."""
        return [span for span in self.spans if any(_breaks(edit, span) for edit in edits)]

    def is_kept_by(self, output: Sequence[int]) -> bool:
        """Whether an output, given as token ids, changes no span, and writes none of them once more."""
        edits = self._edits(output)
        if not edits:
            return True
        if self.broken_spans(edits):
            return False
        before, after = split_words(self.text), split_words(apply_edits(self.text, edits))
        phrases = [split_words(self.text[start:end]) for start, end in self.spans]
        return all(_count_occurrences(phrase, after) <= _count_occurrences(phrase, before) for phrase in phrases)

    def _edits(self, output: Sequence[int]) -> list[Edit]:
        return find_edits(self.text, self.vocabulary.pieces(output), self.tokenizer)
