"""A source sentence with its references, whatever file it came from."""

import json
from dataclasses import dataclass

# Markers, which the annotators of Chinese corpora write in place of a reference or inside one.
NO_ERROR = "没有错误"
CANNOT_ANNOTATE = "无法标注"
MISSING_CONSTITUENT = "[缺失成分]"
# References that are no correction: "can't annotate", "noisy data", "unclear meaning", "ambiguous", and an empty one.
NOT_SENTENCES = frozenset({CANNOT_ANNOTATE, "噪音数据", "句意不明", "歧义句", ""})

_encode = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Record:
    """One source with its references.

    Attributes:
        id: the record's id in its file, or else its number there.
        source: the text to correct.
        references: its corrections as the annotators wrote them, markers included, which scorers need.
        m2: the record's block, if it came from an M2 file.
        miscounted: whether its file stated another number of references than it gave.
    """

    id: str
    source: str
    references: tuple[str, ...] = ()
    m2: str | None = None
    miscounted: bool = False

    @property
    def targets(self) -> list[str]:
        """The references that a model may learn: "no error" becomes the source, and other markers go."""
        targets = []
        for reference in self.references:
            if reference == NO_ERROR:
                targets.append(self.source)
            elif reference in NOT_SENTENCES:
                continue
            elif MISSING_CONSTITUENT not in reference or MISSING_CONSTITUENT in self.source:
                targets.append(reference)
        return targets

    def to_json(self, **extra: str) -> str:
        """The record as a line of JSON Lines, with any `extra` keys."""
        fields: dict[str, object] = {"id": self.id, "source": self.source, "references": self.references, **extra}
        if self.m2:
            fields["m2"] = self.m2
        if self.miscounted:
            fields["miscounted"] = True
        return _encode(fields)
