"""Lining up the edits of several systems, so that each distinct edit has every system's verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..corpus.m2 import NONE, Annotation
from ..scoring import EditScore
from ..scoring.metric import Metric
from ..scoring.spans import type_name

Outcome = Literal["right", "missed", "false"]  # a true positive, a false negative and a false positive
OUTCOMES: tuple[Outcome, ...] = ("right", "missed", "false")
NO_TYPE = "(no type)"


class Verdict(NamedTuple):
    """How an edit counted for one system, and under which error type. Annotators may give one edit different types."""

    outcome: Outcome
    type: str


@dataclass
class ComparedEdit:
    """An edit to the tokens `start:end` of the sentence with the index `sentence`.

    `corrections` are its alternative replacements; there are none when only detection is scored. `verdicts` has an
    entry for each system. It is None if the edit is neither the system's own nor in the reference chosen for it.
    """

    sentence: int
    start: int
    end: int
    corrections: list[str]
    verdicts: list[Verdict | None]

    def is_same(self, other: ComparedEdit) -> bool:
        if (self.start, self.end) != (other.start, other.end):
            return False
        return self.corrections == other.corrections or not set(self.corrections).isdisjoint(other.corrections)


def _replacements(edit: Annotation, metric: Metric) -> list[list[str]]:
    """The tokens of each alternative correction."""
    if metric.settings.mode.endswith("detection"):
        return []
    alternatives = edit.correction.split("||") if metric.settings.metric == "m2" and edit.type else [edit.correction]
    return [[] if text == NONE else text.split() for text in alternatives]


def _without_kept_ends(source: list[str], start: int, end: int, new: list[str]) -> tuple[int, int, list[str]]:
    while start < end and new and source[start] == new[0]:
        start, new = start + 1, new[1:]
    while start < end and new and source[end - 1] == new[-1]:
        end, new = end - 1, new[:-1]
    return start, end, new


def _compared_edit(edit: Annotation, sentence: int, source: list[str], metric: Metric, systems: int) -> ComparedEdit:
    """The edit, with no verdicts yet."""
    start, end, replacements = edit.start, edit.end, _replacements(edit, metric)
    if metric.settings.metric == "m2" and len(replacements) == 1 and end <= len(source):
        # MaxMatch lets an edit take in unchanged words, so that one change can come with different spans.
        start, end, replacements[0] = _without_kept_ends(source, start, end, replacements[0])
    corrections = [metric.token_separator.join(tokens) for tokens in replacements]
    return ComparedEdit(sentence, start, end, corrections, [None] * systems)


def compare_edits(metric: Metric, scores: Sequence[EditScore], type_level: str = "full") -> list[ComparedEdit]:
    """Every edit that counts for any of the systems, in the order of the text.

    A system has one verdict for each of its true positives, false negatives and false positives.
    `type_level` is "operation", "category" or "full", as in `multiref score --by-type`.
    """
    compared = []
    for sentence, source in enumerate(metric.source_tokens):
        known: list[ComparedEdit] = []
        for outcome in OUTCOMES:
            for system, score in enumerate(scores):
                for annotation in getattr(score.by_sentence[sentence], outcome):
                    new = _compared_edit(annotation, sentence, source, metric, len(scores))
                    edit = next((old for old in known if old.verdicts[system] is None and old.is_same(new)), new)
                    if edit is new:
                        known.append(new)
                    edit.verdicts[system] = Verdict(outcome, type_name(annotation.type, type_level) or NO_TYPE)
        compared += sorted(known, key=lambda edit: (edit.start, edit.end))
    return compared


def select(edits: Sequence[ComparedEdit], outcome: Outcome, system: int, unlike: int | None = None) -> list[Verdict]:
    """The verdicts of `system` that have this outcome, except on edits where the system `unlike` has it too."""

    def has_outcome(verdict: Verdict | None) -> bool:
        return verdict is not None and verdict.outcome == outcome

    selected = []
    for edit in edits:
        verdict = edit.verdicts[system]
        if verdict and has_outcome(verdict) and (unlike is None or not has_outcome(edit.verdicts[unlike])):
            selected.append(verdict)
    return selected
