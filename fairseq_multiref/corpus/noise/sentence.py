"""A line as units and the spaces between them, so that an error leaves the rest of the line as it was."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

import regex

from ...text.edits import Edit, apply_edits
from ...text.english import is_tokenized
from .unit_edits import Units, wrong_units

_LETTERS = r"[[\p{L}\p{N}\p{M}]--\p{Han}]++"
_CLITIC = r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
# "don't" and "do n't" are the same unit, so that a tokenized corpus's edits fit ordinary text, and the reverse.
_UNIT = regex.compile(
    rf"""(
        https?://[!-~]+
        | {_LETTERS} (?: [-.'’/@_] {_LETTERS} | (?<=\d) [,:] \d+ )* (?: [ ] {_CLITIC} )?
        | \.\.+ | --+ | '' | `` | (?=\S) \X
    )""",
    regex.VERBOSE | regex.V1,
)
_BEFORE_CLITIC = regex.compile(rf"(?<=\w)(?={_CLITIC})")
_SPACE_BETWEEN_HAN = regex.compile(r"\p{Han}\s+\p{Han}")
_WORD = regex.compile(_LETTERS, regex.V1)
_CLOSING = frozenset([*".,;:!?)]}%”", "..."])
_OPENING = frozenset("([{$£€“")


class CleanSentence:
    """A `line`, cut into `units`: Chinese characters, other languages' words, numbers and punctuation marks.

    A gap is the whitespace, perhaps none, between two units or at an end of the line. Gap i comes before unit i.
    `default_tokenized` says whether an English line that doesn't show its own style counts as tokenized.
    """

    def __init__(self, line: str, default_tokenized: bool = False) -> None:
        self._line = line
        self._default_tokenized = default_tokenized
        self._gaps_and_units = _UNIT.split(line)
        self._gaps = self._gaps_and_units[::2]
        self.units: Units = tuple(self._gaps_and_units[1::2])
        if " " in "".join(self.units):  # as in "do n't"
            self.units = tuple([unit.replace(" ", "") for unit in self.units])

    def rewrite(self, edits: Iterable[Edit], chinese: bool) -> str:
        """The line after `edits` to its units, which must not touch each other. New units are spaced in its style."""
        offsets = [0, *accumulate(map(len, self._gaps_and_units))]
        text_edits = []
        for edit in sorted(edits):
            # From the start of the gap before the edit, to the end of the gap after it.
            start, end = offsets[2 * edit.start], offsets[2 * edit.end + 1]
            text_edits.append(Edit(start, end, self._spaced_replacement(edit, chinese)))
        return apply_edits(self._line, text_edits)

    @cached_property
    def _is_tokenized(self) -> bool:
        return is_tokenized(self._line, self._default_tokenized)

    def _spaced_replacement(self, edit: Edit, chinese: bool) -> str:
        """The edit's units, with the gaps around and between them."""
        start, end, new_units = edit.start, edit.end, wrong_units(edit)
        gaps = self._chinese_gaps(start, end, new_units) if chinese else self._english_gaps(start, end, new_units)
        if start == 0:  # the line's own leading and trailing spaces stay
            gaps[0] = self._gaps[0]
        if end == len(self.units):
            gaps[-1] = self._gaps[-1]
        has_apostrophe = "'" in edit.replacement or "’" in edit.replacement
        if has_apostrophe and not chinese and self._is_tokenized:
            new_units = tuple(_BEFORE_CLITIC.sub(" ", unit) for unit in new_units)
        text = gaps[0]
        for index, unit in enumerate(new_units, 1):
            text += unit + gaps[index]
        return text

    def _neighbours(self, start: int, end: int, new_units: Units) -> list[tuple[str, str]]:
        """The units on the left and right of each new gap. "" stands for an end of the line."""
        before = self.units[start - 1] if start > 0 else ""
        after = self.units[end] if end < len(self.units) else ""
        return list(zip((before, *new_units), (*new_units, after), strict=True))

    def _chinese_gaps(self, start: int, end: int, new_units: Units) -> list[str]:
        """The gaps around and between `new_units`, which replace the units from `start` up to `end`."""
        old_gaps = self._gaps[start : end + 1]
        if len(new_units) == end - start:
            gaps = old_gaps
        elif not new_units:
            gaps = [old_gaps[0] or old_gaps[-1]]
        elif len(self.units) > 1 and all(self._gaps[1:-1]):  # the line has a space after every character
            gaps = [self._gaps[1]] * (len(new_units) + 1)
        else:
            inner_gaps = [""] * (len(new_units) - 1)
            gaps = [old_gaps[0], *inner_gaps, old_gaps[-1]]
            if start == end and old_gaps[0] and not _SPACE_BETWEEN_HAN.search(self._line):
                gaps[-1] = ""  # the line isn't split into words, so its one space isn't doubled
        for index, (left, right) in enumerate(self._neighbours(start, end, new_units)):
            if not gaps[index] and _WORD.match(left) and _WORD.match(right):  # two Latin words must not join
                gaps[index] = " "
        return gaps

    def _english_gaps(self, start: int, end: int, new_units: Units) -> list[str]:
        """The gaps around and between `new_units`, which replace the units from `start` up to `end`."""
        neighbours = self._neighbours(start, end, new_units)
        gaps = [" "] * len(neighbours)
        if start < end < len(self.units):
            gaps[-1] = self._gaps[end] or " "
        if 0 < start < len(self.units):
            gaps[0] = self._gaps[start] or gaps[0]
        for index, (left, right) in enumerate(neighbours):
            if (left in _OPENING or right in _CLOSING) and not self._is_tokenized:
                gaps[index] = ""
        # A quotation mark or a dash that touched the old units touches the new ones.
        before, after = neighbours[0][0], neighbours[-1][1]
        if before and not self._gaps[start] and not _WORD.match(before) and before not in _CLOSING:
            gaps[0] = ""
        if after and not self._gaps[end] and not _WORD.match(after) and after not in _OPENING:
            gaps[-1] = ""
        return gaps
