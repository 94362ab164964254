"""A sentence as the model is shown it, and the way back from edits of that to edits of the sentence."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from rapidfuzz.distance import Indel

from ..text import english
from ..text.edits import Edit, apply_edits
from .sentences import Sentence

Traced = tuple[Edit, set[int]]  # an edit, and the places in the model's output that decided it


class View:
    """For Chinese, which is shown and edited as it is."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.shown = sentence, sentence.text

    def carry_back(self, edits: list[Traced]) -> list[Traced]:
        return edits


@dataclass
class _Change:
    """The tokens from `start` to `end` become `new`."""

    start: int
    end: int
    new: list[str] = field(default_factory=list)
    places: set[int] = field(default_factory=set)


class EnglishView(View):
    """The model chooses the tokens, and the sentence's own style the spaces between them."""

    def __init__(self, sentence: Sentence, model_is_tokenized: bool) -> None:
        super().__init__(sentence)
        self._spans = spans = self._shown_spans = english.token_spans(sentence.text)
        self._tokens = english.tokenize(sentence.text)
        if model_is_tokenized and not sentence.tokenized:
            self.shown = " ".join(self._tokens)
            starts = accumulate((end - start + 1 for start, end in spans), initial=0)
            self._shown_spans = [(start, after - 1) for start, after in pairwise(starts)]

    def _groups(self, edits: list[Traced]) -> list[tuple[_Change, list[Edit]]]:
        """Runs of edits that touch the same or neighbouring tokens, each with those tokens."""
        groups: list[tuple[_Change, list[Edit]]] = []
        for edit, places in edits:
            letters = "".join(self.shown[edit.start : edit.end].split())
            if letters == "".join(edit.replacement.split()) and not letters.isalpha():
                continue  # nothing but the spaces around punctuation
            start = bisect_left(self._shown_spans, edit.start, key=lambda span: span[1])
            end = bisect_right(self._shown_spans, edit.end, key=lambda span: span[0])
            if not groups or start > groups[-1][0].end:
                groups.append((_Change(start, end), []))
            group, members = groups[-1]
            group.end, group.places = end, group.places | places
            members.append(edit)
        return groups

    def _changes(self, edits: list[Traced]) -> list[_Change]:
        """Runs of changed tokens."""
        changes: list[_Change] = []
        for group, members in self._groups(edits):
            first, last = self._shown_spans[group.start][0], self._shown_spans[group.end - 1][1]
            old = self._tokens[group.start : group.end]
            new = english.tokenize(apply_edits(self.shown[:last], members)[first:])
            for step in Indel.opcodes(old, new):
                if step.tag != "equal":
                    if not changes or changes[-1].end < group.start + step.src_start:
                        changes.append(_Change(group.start + step.src_start, 0))
                    changes[-1].end = group.start + step.src_end
                    changes[-1].new += new[step.dest_start : step.dest_end]
                    changes[-1].places |= group.places
        return changes

    def _gap(self, index: int) -> str:
        """The whitespace before a token."""
        inner = 0 < index < len(self._spans)
        return self.sentence.text[self._spans[index - 1][1] : self._spans[index][0]] if inner else ""

    def _spaces(self, change: _Change) -> list[bool]:
        """Whether a space comes before each new token, and after the last."""
        start, end, old = change.start, change.end, self._tokens
        tokens, after = old[:start] + change.new + old[end:], start + len(change.new)
        if self.sentence.tokenized:
            return [0 < at < len(tokens) for at in range(start, after + 1)]
        spaces = [*english.spaces_before(tokens), False]
        for at in range(max(start, 1), min(after, len(tokens) - 1)):
            if tokens[at] == "-" and "-" not in old[start:end]:  # a hyphen, which some corpora set apart
                spaces[at] = spaces[at + 1] = False
        # Next to punctuation that stays, a word is spaced as the word before it in that place was.
        for gap, old_gap, mark, word in ((start, start, -1, 0), (after, end, 0, -1)):
            if 0 < gap < len(tokens) and 0 < old_gap < len(old):
                around = tokens[gap + word], old[old_gap + word], old[old_gap + mark]
                if list(map(english.is_word, around)) == [True, True, False]:
                    spaces[gap] = bool(self._gap(old_gap))
        return spaces[start : after + 1]

    def _edit(self, change: _Change) -> Edit:
        """The gaps on both sides are part of it only if they come or go."""
        text, spaces = self.sentence.text, self._spaces(change)
        start = self._spans[change.start - 1][1] if change.start else 0
        end = self._spans[change.end][0] if change.end < len(self._spans) else len(text)
        new = "".join(" " * space + token for space, token in zip(spaces, [*change.new, ""], strict=True))
        if new.startswith(" ") and (gap := self._gap(change.start)):
            start, new = start + len(gap), new[1:]
        if new.endswith(" ") and (gap := self._gap(change.end)) and end - len(gap) >= start:
            end, new = end - len(gap), new[:-1]
        return Edit(start, end, new)

    def _edits(self, change: _Change) -> Iterator[Edit]:
        """Word for word where that can be, so that a protected word doesn't hold back its neighbour."""
        old, spans = self._tokens[change.start : change.end], self._spans[change.start : change.end]
        if len(old) == len(change.new) and all(map(english.is_word, old + change.new)):
            yield from (Edit(*span, word) for span, word in zip(spans, change.new, strict=True))
        else:
            yield self._edit(change)

    def _finished(self, edit: Edit) -> Edit:
        """With the sentence's kind of apostrophe, and "doesn't" as one word."""
        text, (start, end, new, _) = self.sentence.text, edit
        tail = text[end : end + 3] if start < end and text.startswith(("n't", "n’t"), end) else ""
        return Edit(start, end + len(tail), new.replace("'", "’" if "’" in text else "'") + tail)

    def carry_back(self, edits: list[Traced]) -> list[Traced]:
        return [(self._finished(edit), one.places) for one in self._changes(edits) for edit in self._edits(one)]
