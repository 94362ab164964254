"""Which tokens may come next in an output that must keep its source's fixed spans.

The source is cut into gaps, which the model may edit, each followed by a span, which it must copy. The end token counts
as the last span. Merely requiring each span's tokens somewhere is not enough, because a model that wants to change a
word finds ways around it. So there are rules against each way:

    The equipment Equipments were damaged.    its own version of the word, and then the fixed one
    The Equipmentses were damaged.            letters glued to the fixed word
    The were damaged. Equipments              the span put off until later
    Equipments damaged.                       its neighbours dropped

A plain copy of the source always obeys the rules.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from ...text.edits import Edit, diff
from ...text.language import HAN
from ...text.tokenization.base import UNK
from .text import FixedText, split_words

# An edit that touches a span may leave this many words more, or fewer. A Chinese character counts as half a word.
MAX_ADDED_WORDS = 2
MAX_DROPPED_WORDS = 1
_WORDS_AFTER_SPAN = 2  # writing one of these before the span means that the model has skipped it
_MIN_SIMILARITY = 0.7  # of two forms of one word, such as "Meet" and "meeting"
_MAX_DRIFT = 8  # how far an unfinished gap's length may be from that of the source that it covers

Tokens = tuple[int, ...]


class Progress(NamedTuple):
    """How far an output has come: it is in gap number `gap`, of which it has `written` these tokens.

    `pending` is what remains to be copied of the span before that gap. While there is any, nothing else may come.
    """

    gap: int
    written: Tokens = ()
    pending: Tokens = ()


@dataclass(frozen=True)
class _Gap:
    """A part of the source that may be edited, between the span `before` and the span `after`."""

    start: int  # among the source's tokens
    tokens: Tokens
    before: Tokens
    after: Tokens
    words: list[str]
    opening: list[str]  # the words of `before`
    closing: list[str]  # the words of `after`
    following: list[str]  # the first words beyond `after`


def _are_alike(first: str, second: str) -> bool:
    """Whether two words may be forms of the same word."""
    first, second = first.casefold(), second.casefold()
    return first[:2] == second[:2] and Indel.normalized_similarity(first, second) >= _MIN_SIMILARITY


def _count_alike(words: Iterable[str], others: Sequence[str]) -> int:
    """How many of `words` may be a form of one of `others`."""
    return sum(any(_are_alike(word, other) for other in others) for word in words)


def _changes_only_case(text: str, edit: Edit) -> bool:
    """Whether the edit keeps the words that it replaces, but for their case. It may add other words."""
    return set(split_words(text[edit.start : edit.end].casefold())) <= set(split_words(edit.replacement.casefold()))


def _own_versions(text: str, breaking_edits: Iterable[Edit]) -> list[str]:
    """What the model wrote in place of the spans, where that doesn't look like them: "three" for "3"."""
    versions = []
    for edit in breaking_edits:
        old, new = split_words(text[edit.start : edit.end]), split_words(edit.replacement)
        if not _count_alike(new, old):
            versions += new
    return versions


def _size(words: Iterable[str]) -> float:
    return sum(0.5 if HAN.match(word) else 1 for word in words)


def _covered(source: Sequence[int] | Sequence[str], written: Sequence[int] | Sequence[str]) -> int:
    """The length of the prefix of `source` that an unfinished output stands for: the one that is most like it."""
    longest = min(len(source), len(written) + _MAX_DRIFT)
    shortest = max(0, min(len(source), len(written)) - _MAX_DRIFT)

    def misfit(length: int) -> tuple[int, int]:
        return Levenshtein.distance(source[:length], written), abs(length - len(written))

    return min(range(shortest, longest + 1), key=misfit)


class Constraint:
    """The rules for one source. `advance` applies them, token by token, from `start`."""

    def __init__(self, fixed: FixedText, free_output: Sequence[int] = ()) -> None:
        """`free_output` is what the model wrote without the constraint. It shows its own versions of the spans."""
        self._vocabulary = fixed.vocabulary
        self._tokenizer = fixed.tokenizer
        self.source = tuple(fixed.vocabulary.output_ids(fixed.text))  # as an output would copy it
        self.word_count = len(self._words(self.source))
        self.ranges = [*fixed.token_ranges(fixed.spans), (len(self.source) - 1, len(self.source))]
        prefix = tuple(fixed.vocabulary.output_prefix)
        self.start = Progress(0, pending=prefix)

        self._gaps = []
        previous = 0, len(prefix)
        for span in self.ranges:
            self._gaps.append(self._gap_between(previous, span))
            previous = span
        self._one_word_spans = {gap.closing[0] for gap in self._gaps if len(gap.closing) == 1}
        self._first_span_spellings = self._spellings(self._gaps[0].after)
        self._free_pairs = set(pairwise([fixed.vocabulary.target.eos(), *free_output]))
        self._free_additions = set(Counter(free_output) - Counter(self.source))
        breaking_edits = fixed.breaking_edits(free_output) if free_output else []
        # The spans that the model wants to be other words. No other edit depends on a change of case.
        rewordings = [edit for edit in breaking_edits if not _changes_only_case(fixed.text, edit)]
        self.contested_ranges = fixed.token_ranges(fixed.broken_spans(rewordings))
        self._own_versions = _own_versions(fixed.text, breaking_edits)

    def _words(self, tokens: Sequence[int]) -> list[str]:
        return split_words(self._vocabulary.text(tokens))

    def _gap_between(self, before: tuple[int, int], after: tuple[int, int]) -> _Gap:
        source = self.source
        opening_size = len(self._words(source[before[0] : before[1]]))
        closing_size = len(self._words(source[after[0] : after[1]]))
        with_before = self._words(source[before[0] : after[0]])
        with_both = self._words(source[before[0] : after[1]])
        return _Gap(
            start=before[1],
            tokens=source[before[1] : after[0]],
            before=source[before[0] : before[1]],
            after=source[after[0] : after[1]],
            words=with_before[opening_size:],
            opening=with_before[:opening_size],
            closing=with_both[len(with_both) - closing_size :],
            following=self._words(source[after[1] :])[:_WORDS_AFTER_SPAN],
        )

    def _spellings(self, span: Tokens) -> tuple[Tokens, Tokens]:
        """The span's tokens at the start of a sentence, and after a word. Byte-level BPE has different ones."""
        text = self._vocabulary.text(span)
        first = self._tokenizer.encode(text)
        if not text[:1].isalnum() or HAN.match(text) or UNK in first:
            return span, span
        later = self._tokenizer.encode(f"a {text}")[len(self._tokenizer.encode("a")) :]
        index = self._vocabulary.source.index
        return tuple(map(index, first)), tuple(map(index, later))

    def _span_after(self, progress: Progress) -> Tokens:
        """The tokens that end the current gap."""
        gap = self._gaps[progress.gap]
        if progress.gap == 0 and bool(progress.written) != bool(gap.tokens):
            # The edits have brought the span to the start of the sentence, or put a word before it there.
            at_start, after_word = self._first_span_spellings
            return after_word if progress.written else at_start
        return gap.after

    def was_written_freely(self, previous: int, token: int) -> bool:
        """Whether the free output has `token` after `previous`, or has it more often than the source."""
        return (previous, token) in self._free_pairs or token in self._free_additions

    def is_finished(self, progress: Progress) -> bool:
        """Whether the output has its end token."""
        return progress.gap == len(self._gaps)

    def position(self, progress: Progress) -> int:
        """How many of the source's tokens the output has covered."""
        if self.is_finished(progress):
            return len(self.source)
        gap = self._gaps[progress.gap]
        if progress.pending:
            return max(0, gap.start - len(progress.pending))
        return gap.start + _covered(gap.tokens, progress.written)

    def span_token(self, progress: Progress) -> int:
        """The token that starts the next span, or goes on with the current one."""
        return (progress.pending or self._span_after(progress))[0]

    def expected_token(self, progress: Progress, position: int) -> int:
        """The token that an output would copy next. `position` is that of `progress`."""
        gap = self._gaps[progress.gap]
        if progress.pending or position == gap.start + len(gap.tokens):
            return self.span_token(progress)
        return self.source[position]

    def advance(self, progress: Progress, token: int) -> Progress | None:
        """The progress once the output has gained `token`, or None if that would break a rule."""
        if progress.pending:
            return Progress(progress.gap, pending=progress.pending[1:]) if token == progress.pending[0] else None

        gap, span = self._gaps[progress.gap], self._span_after(progress)
        if token == span[0] and self._may_close(gap, progress.written, span):
            return Progress(progress.gap + 1, pending=span[1:])
        if token < self._vocabulary.target.unk():  # the end token, too early; or another special one
            return None
        written = (*progress.written, token)
        if written == gap.tokens[: len(written)] or self._obeys_rules(gap, written, is_whole=False):
            return Progress(progress.gap, written)
        return None

    def _may_close(self, gap: _Gap, written: Tokens, span: Tokens) -> bool:
        """Whether the gap may end with `written`, and the span begin."""
        if written == gap.tokens:
            return True
        if span[0] in gap.tokens[_covered(gap.tokens, written) :]:
            return False  # the rest of the gap holds the same token, which is what the model is copying
        words = self._words(gap.before + written + span)
        is_whole_word = words[len(words) - len(gap.closing) :] == gap.closing
        return is_whole_word and self._obeys_rules(gap, written, is_whole=True)

    def _obeys_rules(self, gap: _Gap, written: Tokens, is_whole: bool) -> bool:
        """Whether `written` may stand for the whole gap, or, without `is_whole`, for its beginning."""
        words = self._words(gap.before + written)
        if words[: len(gap.opening)] != gap.opening:
            return False  # glued to the span before
        words = words[len(gap.opening) :]

        versions = [*gap.opening, *gap.closing, *self._own_versions]
        if _count_alike(words, versions) > _count_alike(gap.words, versions):
            return False
        if any(words.count(word) > gap.words.count(word) for word in self._one_word_spans):
            return False  # a span from elsewhere in the sentence, once more

        source = gap.words if is_whole else gap.words[: _covered(gap.words, words)]
        for start, end, new_start, new_end in diff(source, words):
            old, new = source[start:end], words[new_start:new_end]
            touches_before = start == 0 and bool(gap.opening)
            touches_after = end == len(gap.words)
            gained = _size(new) - _size(old)
            if (touches_before or touches_after) and not -MAX_DROPPED_WORDS <= gained <= MAX_ADDED_WORDS:
                return False
            if touches_after and _count_alike(new[len(old) :], gap.following):
                return False
        return True
