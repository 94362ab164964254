"""A text that was made from another by edits, and the way back from its offsets to those of the original."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .edits import Edit, apply_edits

Span = tuple[int, int]


class Projection:
    """`text` is `source` with `changes` made. They must be in order, and must not overlap."""

    def __init__(self, source: str, changes: Sequence[Edit]) -> None:
        self.source = source
        self.text = apply_edits(source, changes)
        self._changes = changes
        self._starts: list[int] = []  # where each change's replacement starts in `text`
        self._ends: list[int] = []
        shift = 0
        for change in changes:
            self._starts.append(change.start + shift)
            self._ends.append(change.start + shift + len(change.replacement))
            shift = self._ends[-1] - change.end

    def _after(self, count: int, offset: int) -> int:
        """The source's offset for one of `text` that lies after the first `count` changes, or inside the last."""
        if count == 0:
            return offset
        return self._changes[count - 1].end + max(0, offset - self._ends[count - 1])

    def source_start(self, offset: int) -> int:
        """Where `text[offset:]` starts in the source: after anything that was deleted there."""
        finished = bisect_right(self._ends, offset)
        return self._after(max(finished, bisect_left(self._starts, offset)), offset)

    def source_end(self, offset: int) -> int:
        """Where `text[:offset]` ends in the source: before anything that was deleted there."""
        return self._after(bisect_left(self._starts, offset), offset)

    def source_span(self, start: int, end: int) -> Span:
        """The shortest span of the source that stands for `text[start:end]`."""
        first = self.source_start(start)
        return first, max(first, self.source_end(end))

    def text_offset(self, source_offset: int) -> int:
        """The other way: where an offset of the source lies in `text`."""
        count = bisect_left(self._changes, source_offset, key=lambda change: change.start)
        if count == 0:
            return source_offset
        return self._ends[count - 1] + max(0, source_offset - self._changes[count - 1].end)
