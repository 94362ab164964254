"""A source sentence with its references, whatever file it came from."""

import json
from dataclasses import dataclass

NO_ERROR = "没有错误"
CANNOT_ANNOTATE = "无法标注"
MISSING_CONSTITUENT = "[缺失成分]"
NOT_SENTENCES = frozenset({CANNOT_ANNOTATE, "噪音数据", "句意不明", "歧义句", ""})

_encode = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Record:
    """`references` are as the annotators wrote them, markers included, which scorers need.

    `m2` is the record's block, if it came from an M2 file. It is `miscounted` if its file stated another number of
    references than it gave.
    """

    id: str
    source: str
    references: tuple[str, ...] = ()
    m2: str | None = None
    miscounted: bool = False

    @property
    def targets(self) -> list[str]:
        """The references that a model may learn: "no error" becomes the source, and other markers go."""
        return [
            self.source if reference == NO_ERROR else reference
            for reference in self.references
            if reference not in NOT_SENTENCES
            and (MISSING_CONSTITUENT not in reference or MISSING_CONSTITUENT in self.source)
        ]

    def to_json(self, **more: str) -> str:
        fields: dict[str, object] = {"id": self.id, "source": self.source, "references": self.references, **more}
        if self.m2:
            fields["m2"] = self.m2
        if self.miscounted:
            fields["miscounted"] = True
        return _encode(fields)
