"""A sentence as the model is shown it, and the way back from edits of that view to edits of the sentence."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..text import english
from ..text.edits import Edit, apply_edits, diff
from ..text.projection import Span
from .sentences import Sentence


class TracedEdit(NamedTuple):
    """An edit, and the indices of the output's pieces that decided it."""

    edit: Edit
    pieces: set[int]


class View:
    """For Chinese, which is shown and edited as it is. `shown` is the text for the model."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.shown = sentence, sentence.text

    def shown_span(self, start: int, end: int) -> Span:
        """The span of `shown` that stands for a span of the sentence."""
        return start, end

    def carry_back(self, edits: list[TracedEdit]) -> list[TracedEdit]:
        """Turns edits of `shown` into edits of the sentence."""
        return edits


@dataclass
class _TokenChange:
    """The sentence's tokens from `start` to `end` become `new`, as the output's `pieces` decided."""

    start: int
    end: int
    new: list[str] = field(default_factory=list)
    pieces: set[int] = field(default_factory=set)


class EnglishView(View):
    """The model chooses the tokens, and the sentence's own style chooses the spaces between them."""

    def __init__(self, sentence: Sentence, model_is_tokenized: bool) -> None:
        super().__init__(sentence)
        self._spans = english.token_spans(sentence.text)
        self._shown_spans = self._spans
        self._tokens = english.tokenize(sentence.text)
        if model_is_tokenized and not sentence.tokenized:
            self.shown = " ".join(self._tokens)
            starts = accumulate((len(token) + 1 for token in self._tokens), initial=0)
            self._shown_spans = [(start, next_start - 1) for start, next_start in pairwise(starts)]

    def shown_span(self, start: int, end: int) -> Span:
        """It is widened to whole tokens, as edits are."""
        first = bisect_right(self._spans, start, key=lambda span: span[1])
        last = bisect_left(self._spans, end, key=lambda span: span[0]) - 1
        return self._shown_spans[first][0], self._shown_spans[last][1]

    def _only_respaces_punctuation(self, edit: Edit) -> bool:
        characters = "".join(self.shown[edit.start : edit.end].split())
        return characters == "".join(edit.replacement.split()) and not characters.isalpha()

    def _runs(self, edits: list[TracedEdit]) -> list[tuple[_TokenChange, list[Edit]]]:
        """Runs of edits that touch the same or neighbouring tokens, each with the range of those tokens."""
        runs: list[tuple[_TokenChange, list[Edit]]] = []
        for edit, pieces in edits:
            if self._only_respaces_punctuation(edit):
                continue
            start = bisect_left(self._shown_spans, edit.start, key=lambda span: span[1])
            end = bisect_right(self._shown_spans, edit.end, key=lambda span: span[0])
            if not runs or start > runs[-1][0].end:
                runs.append((_TokenChange(start, end), []))
            run, members = runs[-1]
            run.end = end
            run.pieces |= pieces
            members.append(edit)
        return runs

    def _token_changes(self, edits: list[TracedEdit]) -> Iterator[_TokenChange]:
        for run, members in self._runs(edits):
            first, last = self._shown_spans[run.start][0], self._shown_spans[run.end - 1][1]
            old = self._tokens[run.start : run.end]
            new = english.tokenize(apply_edits(self.shown[:last], members)[first:])
            for start, end, new_start, new_end in diff(old, new):
                yield _TokenChange(run.start + start, run.start + end, new[new_start:new_end], run.pieces)

    def _gap(self, index: int) -> str:
        """The sentence's whitespace before a token."""
        if 0 < index < len(self._spans):
            return self.sentence.text[self._spans[index - 1][1] : self._spans[index][0]]
        return ""

    def _spaces(self, change: _TokenChange) -> list[bool]:
        """Whether a space comes before each new token, and after the last."""
        start, end, old = change.start, change.end, self._tokens
        tokens = old[:start] + change.new + old[end:]
        new_end = start + len(change.new)
        if self.sentence.tokenized:
            return [0 < index < len(tokens) for index in range(start, new_end + 1)]

        spaces = [*english.spaces_before(tokens), False]
        for index in range(max(start, 1), min(new_end, len(tokens) - 1)):
            if tokens[index] == "-" and "-" not in old[start:end]:  # a hyphen, which some corpora set apart
                spaces[index] = spaces[index + 1] = False
        # Next to punctuation that stays, a new word is spaced as the old word in its place was.
        is_word = english.is_word
        follows_mark = 0 < start < min(len(old), len(tokens)) and not is_word(old[start - 1])
        if follows_mark and is_word(old[start]) and is_word(tokens[start]):
            spaces[start] = bool(self._gap(start))
        precedes_mark = 0 < end < len(old) and new_end > 0 and not is_word(old[end])
        if precedes_mark and is_word(old[end - 1]) and is_word(tokens[new_end - 1]):
            spaces[new_end] = bool(self._gap(end))
        return spaces[start : new_end + 1]

    def _spaced_edit(self, change: _TokenChange) -> Edit:
        """The change as one edit. The whitespace on either side is part of it only if that comes or goes."""
        start = self._spans[change.start - 1][1] if change.start else 0
        end = self._spans[change.end][0] if change.end < len(self._spans) else len(self.sentence.text)
        new = ""
        for has_space, token in zip(self._spaces(change), [*change.new, ""], strict=True):
            new += " " + token if has_space else token
        gap_before, gap_after = self._gap(change.start), self._gap(change.end)
        if new.startswith(" ") and gap_before:
            start, new = start + len(gap_before), new[1:]
        if new.endswith(" ") and gap_after and end - len(gap_after) >= start:
            end, new = end - len(gap_after), new[:-1]
        return Edit(start, end, new)

    def _edits(self, change: _TokenChange) -> list[Edit]:
        """Word for word where that can be, so that each word is judged by itself."""
        old, spans = self._tokens[change.start : change.end], self._spans[change.start : change.end]
        if len(old) == len(change.new) and all(map(english.is_word, old + change.new)):
            return [Edit(*span, word) for span, word in zip(spans, change.new, strict=True)]
        return [self._spaced_edit(change)]

    def _with_apostrophes(self, edit: Edit) -> Edit:
        """The edit with the sentence's kind of apostrophe, and with "doesn't" as one word."""
        text, end, new = self.sentence.text, edit.end, edit.replacement
        if "’" in text:
            new = new.replace("'", "’")
        if edit.start < end and text.startswith(("n't", "n’t"), end):
            end, new = end + 3, new + text[end : end + 3]
        return Edit(edit.start, end, new)

    def carry_back(self, edits: list[TracedEdit]) -> list[TracedEdit]:
        return [
            TracedEdit(self._with_apostrophes(edit), change.pieces)
            for change in self._token_changes(edits)
            for edit in self._edits(change)
        ]
