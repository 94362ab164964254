"""From a model's output for one sentence to the edits that pass the guards."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import regex

from ..text.edits import Edit
from ..text.projection import Span
from ..text.runaway import has_derailed
from ..text.tokenization import Tokenizer
from ..text.tokenization.restore import trace_edits
from .changes import WordChange
from .confidence import group_confidences
from .dependencies import group_dependent, group_moves
from .lexicon import is_rare
from .meaning import chinese_meaning_change, english_meaning_change
from .protection import Protection
from .results import Reason
from .views import TracedEdit, View

if TYPE_CHECKING:
    from ..decoding import Hypothesis

_CAPITALISED = regex.compile(r"(?!I\b)\p{Lu}(?!\p{Lu})")
_CLOSING_MARKS = regex.compile(r"(?r)[\s\p{Terminal_Punctuation}]*\Z")


class SentenceEdits:
    """The state of one sentence's correction. Decode `view.shown` with `fixed`, and pass the output to `judge`.

    `edits` have offsets into the sentence. `derailed` is true if the model's first output could not be used.
    """

    def __init__(self, view: View, protection: Protection, tokenizer: Tokenizer, guard_meaning: bool) -> None:
        self.view, self.sentence = view, view.sentence
        self._protection, self._tokenizer, self._guard_meaning = protection, tokenizer, guard_meaning
        self.fixed: list[Span] = [view.shown_span(*span) for span in protection.spans(self.sentence)]
        self.edits: list[Edit] = []
        self.derailed = False
        self._refused: dict[Span, Reason] = {}  # by all of the outputs so far
        self._dependent = 0  # edits of the last output that fell with a refused one

    @property
    def held_back(self) -> Counter[Reason]:
        return Counter(self._refused.values()) + Counter({Reason.DEPENDENT: self._dependent})

    def _in_form(self, edit: Edit) -> Edit:
        """A model makes a sentence of anything. But a list item gains no capital, and a heading no full stop."""
        sentence, new = self.sentence, edit.replacement
        old = sentence.text[edit.start : edit.end]
        if edit.start == 0 and sentence.text[0].islower() and _CAPITALISED.match(new):
            is_name = old == new.lower() and is_rare(old, self._tokenizer)  # such as a program's
            if sentence.keeps_first_letter or is_name:
                new = new[0].lower() + new[1:]
        if sentence.unfinished and edit.end == len(sentence.text):
            new = new[: _CLOSING_MARKS.match(new).start()] + _CLOSING_MARKS.match(old)[0]
        return edit._replace(replacement=new)

    def _changes(self, output: Hypothesis) -> list[WordChange]:
        """The output's edits to the sentence.

        An edit's confidence is the lowest probability among the pieces by which the model left the source and came
        back. On CoNLL-13 this ranks edits better than their product or mean, or than scoring the output without it.
        """
        sentence, changes = self.sentence, []
        traced = trace_edits(self.view.shown, output.pieces, self._tokenizer)
        for edit, pieces in self.view.carry_back([TracedEdit(edit, set(pieces)) for edit, pieces in traced]):
            confidence = math.exp(min(output.piece_scores[index] for index in pieces))
            edit = self._in_form(edit._replace(confidence=confidence))
            change = WordChange.of(sentence.text, edit, sentence.chinese)
            # At a cut inside a sentence, a capital or a closing mark is only the model's guess that one ends there.
            is_guess = sentence.part.touches_cut(edit.moved(sentence.part.start)) and change.old == change.new
            if edit.replacement != sentence.text[edit.start : edit.end] and not is_guess:
                changes.append(change)
        return changes

    def _objection(self, changes: list[WordChange]) -> Reason | None:
        """Why one edit, or the halves of one move, can't be made. None if no guard objects."""
        sentence = self.sentence
        if not all(self._protection.allows(change.edit, sentence) for change in changes):
            return Reason.PROTECTED
        if not self._guard_meaning:
            return None
        if sentence.chinese:
            return chinese_meaning_change(changes)
        return english_meaning_change(changes, self._tokenizer)

    def _fix(self, edit: Edit) -> None:
        """Holds the edit's text fixed from now on. An insertion is barred by fixing the words on both sides as one."""
        start, end = edit.start, edit.end
        old = self.sentence.text[start:end].strip()
        if old in edit.replacement.split() or not old:
            start = len(self.sentence.text[:start].rstrip()) - 1
            end = len(self.sentence.text) - len(self.sentence.text[end:].lstrip()) + 1
        self.fixed.append(self.view.shown_span(max(start, 0), min(end, len(self.sentence.text))))

    def judge(self, output: Hypothesis) -> bool:
        """Sets `edits` to those of the output that pass the guards, and don't depend on one that doesn't.

        Returns whether to decode again: the model wrote some edits to fit a refused one, whose text is now in `fixed`.
        """
        tokenizer = self._tokenizer
        if has_derailed(tokenizer.decode(tokenizer.encode(self.view.shown)), tokenizer.decode(output.pieces)):
            self.derailed = not self._refused
            return False

        changes = self._changes(output)
        refused: set[int] = set()
        for move in group_moves(changes):
            reason = self._objection([changes[index] for index in move])
            if reason:
                refused.update(move)
                for edit in (changes[index].edit for index in move):
                    self._refused.setdefault((edit.start, edit.end), reason)
                    self._fix(edit)

        groups = group_dependent(changes, self.sentence.chinese)
        kept = [[changes[index] for index in group] for group in groups if refused.isdisjoint(group)]
        self.edits = []
        for group, confidence in zip(kept, group_confidences(kept, self.sentence.chinese), strict=True):
            self.edits += [change.edit._replace(confidence=confidence) for change in group]
        self._dependent = len(changes) - len(refused) - len(self.edits)
        self.edits.sort(key=lambda edit: (edit.start, edit.end))
        return 0 < len(refused) < len(changes)
