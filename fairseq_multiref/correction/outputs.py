"""Judging a model's output for one sentence: whether it can be trusted at all, and how far each edit."""

import math
from collections import Counter
from itertools import combinations, groupby
from typing import NamedTuple

import regex

from ..text.edits import Edit
from ..text.tokenization import Tokenizer
from ..text.tokenization.base import UNKNOWN
from ..text.tokenization.restore import LETTER, trace_edits
from .protection import Protection
from .sentences import Sentence
from .views import View

MOST_WORDS = 8  # that an output may gain or lose
_WORD = regex.compile(rf"{LETTER}+|[\p{{Han}}{UNKNOWN}]", regex.V1)
_MARK = regex.compile(rf"{_WORD.pattern}|\S", regex.V1)
_CAPITALISED = regex.compile(r"(?!I\b)\p{Lu}(?!\p{Lu})")
_CLOSING = regex.compile(r"(?r)[\s\p{Terminal_Punctuation}]*\Z")


class Output(NamedTuple):
    """`scores` are the log-probabilities of the pieces, and then of the end token."""

    pieces: list[str]
    scores: list[float]


def _longest_run(text: str) -> int:
    return max((len(list(run)) for _, run in groupby(_MARK.findall(text))), default=0)


def has_derailed(source: str, output: str) -> bool:
    """Whether the output ran away or stopped early. Both texts are as the model sees them."""
    if source == output:
        return False
    words = len(_WORD.findall(source))
    lost = words - len(_WORD.findall(output))
    grew = -lost > MOST_WORDS or len(output) > 1.5 * len(source) + 12
    stuck = _longest_run(output) > max(2, _longest_run(source))
    shrank = lost > MOST_WORDS or lost > max(2, words / 3) or len(output) < len(source) / 2
    broke_off = lost > 1 and output[-1:].isalnum() and not source[-1].isalnum()
    return grew or stuck or shrank or broke_off


def _keep_form(edit: Edit, sentence: Sentence) -> Edit:
    """A model makes a sentence of anything. A list item gains no capital, and a heading no full stop."""
    new = edit.replacement
    if sentence.small_item and edit.start == 0 and _CAPITALISED.match(new):
        new = new[0].lower() + new[1:]
    if sentence.unfinished and edit.end == len(sentence.text):
        new = new[: _CLOSING.match(new).start()] + _CLOSING.match(sentence.text[edit.start :])[0]
    return edit._replace(replacement=new)


def _linked(edits: list[Edit], text: str) -> list[set[int]]:
    """For each edit, those that stand or fall with it. Half of a move would lose a word, or double it."""
    balances = [Counter(_WORD.findall(edit.replacement.lower())) for edit in edits]
    for edit, balance in zip(edits, balances, strict=True):
        balance.subtract(_WORD.findall(text[edit.start : edit.end].lower()))
    links = [{index} for index in range(len(edits))]
    for one, other in combinations(range(len(edits)), 2):
        if any(count * balances[other][word] < 0 for word, count in balances[one].items()):
            joined = links[one] | links[other]
            for index in joined:
                links[index] = joined
    return links


def safe_edits(view: View, output: Output, tokenizer: Tokenizer, protection: Protection) -> list[Edit]:
    """Those that `protection` allows, with offsets into the whole text.

    A confidence is the lowest probability among the pieces by which the model left the source and came back. On
    CoNLL-13 this ranks edits better than their product or mean, or than scoring the output again without the edit.
    """
    sentence, text = view.sentence, view.sentence.text
    traced = [(edit, set(places)) for edit, places in trace_edits(view.shown, output.pieces, tokenizer)]
    edits = [
        edit._replace(confidence=math.exp(min(output.scores[place] for place in places)))
        for edit, places in view.carry_back(traced)
    ]
    edits = [_keep_form(edit, sentence) for edit in edits]
    edits = [edit for edit in edits if edit.replacement != text[edit.start : edit.end]]
    if edits:
        protection.add(sentence)
    placed = [edit.moved(sentence.start) for edit in edits]
    return [
        edit._replace(confidence=round(min(edits[index].confidence for index in group), 4))
        for edit, group in zip(placed, _linked(edits, text), strict=True)
        if all(protection.allows(placed[index], sentence) for index in group)
    ]
