"""A passage is a run of prose in the user's text, such as a paragraph, a heading or a table cell."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.edits import Edit
from ..text.normalising import Normalised
from ..text.projection import Projection, Span


class Markup(NamedTuple):
    """Characters in a passage that the model isn't shown, such as `**` or a link's target.

    `opens` is true if they belong to the words after them, and false if to the words before.
    """

    start: int
    end: int
    opens: bool


@dataclass
class PassageLayout:
    """Where a passage lies in the user's text, and how it is marked up. All offsets are into that text."""

    start: int
    end: int
    hidden: list[Markup] = field(default_factory=list)  # in order, and not overlapping
    fixed: list[Span] = field(default_factory=list)  # shown to the model, but never edited, such as inline code
    keeps_first_letter: bool = False  # a list item, heading or cell may start with a small letter
    joins_lines: bool = False  # whether a sentence goes on over every line end, as in a Markdown paragraph


class Passage:
    """`text` is a passage as a reader sees it: normalised, and without markup. `fixed` has spans of `text`."""

    def __init__(self, source: str, layout: PassageLayout) -> None:
        self.layout = layout
        offset = layout.start
        deletions = [Edit(markup.start - offset, markup.end - offset, "") for markup in layout.hidden]
        self._visible = Projection(source[offset : layout.end], deletions)
        self._normalised = Normalised(self._visible.text)
        self.text = self._normalised.text
        self.fixed = [(self._text_offset(start), self._text_offset(end)) for start, end in layout.fixed]
        self._markup_offsets = [self._text_offset(markup.start) for markup in layout.hidden]

    def _text_offset(self, source_offset: int) -> int:
        return self._normalised.text_offset(self._visible.text_offset(source_offset - self.layout.start))

    def _markup_between(self, start: int, end: int) -> list[Markup]:
        """The hidden markup at offsets of `text` from `start` to `end`, both included."""
        offsets = self._markup_offsets
        return self.layout.hidden[bisect_left(offsets, start) : bisect_right(offsets, end)]

    def breaks_markup(self, edit: Edit) -> bool:
        """Whether an edit of `text` would swallow hidden markup, or stop it from working.

        Emphasis works only if its marks touch a word, and an exclamation mark turns the link after it into an image.
        """
        if self._markup_between(edit.start + 1, edit.end - 1):
            return True
        at_start = self._markup_between(edit.start, edit.start)
        at_end = self._markup_between(edit.end, edit.end)
        if edit.replacement.endswith("!") and any(markup.opens for markup in at_end):
            return True
        if edit.start == edit.end:
            return False
        if at_start and at_end and not edit.replacement:
            return True
        first = (edit.replacement or self.text[edit.end :])[:1]
        last = (edit.replacement or self.text[: edit.start])[-1:]
        spoils_opening = any(markup.opens for markup in at_start) and not first.isalnum()
        spoils_closing = any(not markup.opens for markup in at_end) and not last.isalnum()
        return spoils_opening or spoils_closing

    def source_edit(self, edit: Edit) -> Edit:
        """An edit of `text` as an edit of the user's text. An insertion next to markup goes outside of it."""
        visible_edit = self._normalised.source_edit(edit)
        start, end = self._visible.source_span(visible_edit.start, visible_edit.end)
        if start == end:
            for markup in self._markup_between(edit.start, edit.start):
                if markup.opens:
                    start = end = markup.start - self.layout.start
                    break
        return visible_edit._replace(start=start, end=end).moved(self.layout.start)
