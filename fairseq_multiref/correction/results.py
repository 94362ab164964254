"""What a corrector gives back."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from ..errors import InputError
from ..text.edits import Edit, apply_edits


class Reason(StrEnum):
    """Why an edit was held back."""

    PROTECTED = "protected"  # it touches protected text or markup
    NEGATION = "negation"  # it adds or drops a negation, or writes a word's opposite
    NUMBER = "number"  # it changes a number
    DELETION = "deletion"  # it deletes a clause or content words
    INVENTION = "invention"  # it adds a clause or content words
    GLUED = "glued"  # it runs words together, or breaks one apart
    UNRELATED = "unrelated"  # it replaces a word by an unrelated one
    CONFIDENCE = "confidence"  # the model is not sure enough of it, or of an edit that it depends on
    DEPENDENT = "dependent"  # it depends on an edit that a guard held back


@dataclass
class Correction:
    """A text's edits, which are in order and don't overlap.

    `held_back` counts the model's edits that were not made, by reason. Two counts tell of sentences that stay as
    written: `fallbacks`, whose output ran away or stopped early, and `unreadable`, which the model can't read.
    """

    source: str
    edits: list[Edit] = field(default_factory=list)
    fallbacks: int = 0
    unreadable: int = 0
    held_back: Counter[Reason] = field(default_factory=Counter)

    @property
    def text(self) -> str:
        """The corrected text."""
        return apply_edits(self.source, self.edits)

    def to_dict(self) -> dict[str, Any]:
        """The source, the corrected text and the edits, as `multiref correct --json` writes them."""
        return {"source": self.source, "text": self.text, "edits": [edit._asdict() for edit in self.edits]}


class ProposedEdit(NamedTuple):
    """An edit that passed the guards, and the confidence that it needs if the user names none."""

    edit: Edit
    default_min_confidence: float


def check_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(f"the minimum confidence must be from 0 to 1, not {min_confidence}")


@dataclass
class Draft:
    """A correction before the minimum confidence is applied. The counts are as in `Correction`."""

    source: str
    proposed: list[ProposedEdit] = field(default_factory=list)
    fallbacks: int = 0
    unreadable: int = 0
    held_back: Counter[Reason] = field(default_factory=Counter)

    def at(self, min_confidence: float | None = None) -> Correction:
        """The correction that `Corrector.correct` gives with this minimum confidence. Nothing is decoded again."""
        check_confidence(min_confidence)
        correction = Correction(self.source, [], self.fallbacks, self.unreadable, self.held_back.copy())
        for edit, default in self.proposed:
            if edit.confidence >= (default if min_confidence is None else min_confidence):
                correction.edits.append(edit)
            else:
                correction.held_back[Reason.CONFIDENCE] += 1
        return correction
