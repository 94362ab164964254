"""What a corrector gives back."""

from dataclasses import dataclass, field
from typing import Any

from ..text.edits import Edit, apply_edits


@dataclass
class Correction:
    """`edits` are in order and don't overlap. Two counts tell of sentences that stay as written.

    `fallbacks`: the model's output ran away or stopped early. `unreadable`: its vocabulary lacks most of the letters.
    """

    source: str
    edits: list[Edit] = field(default_factory=list)
    fallbacks: int = 0
    unreadable: int = 0

    @property
    def text(self) -> str:
        return apply_edits(self.source, self.edits)

    def to_dict(self) -> dict[str, Any]:
        return {"source": self.source, "text": self.text, "edits": [edit._asdict() for edit in self.edits]}
