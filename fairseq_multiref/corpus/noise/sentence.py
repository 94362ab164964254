"""A line as units and the spaces between them, so that an error leaves the rest of the line as it was."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import regex

from ...text.english import is_tokenized
from .changes import Change, Units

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


class Sentence:
    """Units are Chinese characters, other languages' words, numbers and punctuation marks."""

    def __init__(self, line: str, default_tokenized: bool = False) -> None:
        """`default_tokenized` is the style of an English line that doesn't show its own."""
        parts = _UNIT.split(line)
        self._line, self._default_tokenized = line, default_tokenized
        self._gaps, self._written = parts[::2], parts[1::2]  # gap i comes before unit i
        self.units: Units = tuple([unit.replace(" ", "") for unit in self._written])

    def rewrite(self, changes: Iterable[Change], chinese: bool) -> str:
        """The line after changes that don't touch each other, spaced in the line's own style."""
        gaps, written = self._gaps.copy(), self._written.copy()
        for change in sorted(changes, reverse=True):
            wrong = change.wrong
            new_gaps = self._chinese_gaps(change) if chinese else self._english_gaps(change)
            if change.start == 0:  # the line's own leading and trailing spaces stay
                new_gaps[0] = gaps[0]
            if change.end == len(self.units):
                new_gaps[-1] = gaps[-1]
            if not chinese and any("'" in unit or "’" in unit for unit in wrong) and self._is_tokenized:
                wrong = tuple(_BEFORE_CLITIC.sub(" ", unit) for unit in wrong)
            gaps[change.start : change.end + 1] = new_gaps
            written[change.start : change.end] = wrong
        return "".join(chain.from_iterable(zip(gaps, written, strict=False))) + gaps[-1]

    @cached_property
    def _is_tokenized(self) -> bool:
        return is_tokenized(self._line, self._default_tokenized)

    def _joints(self, change: Change) -> list[tuple[str, str]]:
        """The units on either side of each gap from the change's left edge to its right. "" is the line's end."""
        before = self.units[change.start - 1] if change.start else ""
        after = self.units[change.end] if change.end < len(self.units) else ""
        return list(zip((before, *change.wrong), (*change.wrong, after), strict=True))

    def _chinese_gaps(self, change: Change) -> list[str]:
        old = self._gaps[change.start : change.end + 1]
        if len(old) == len(change.wrong) + 1:
            gaps = old
        elif not change.wrong:
            gaps = [old[0] or old[-1]]
        elif len(self.units) > 1 and all(self._gaps[1:-1]):  # a space after every character
            gaps = [self._gaps[1]] * (len(change.wrong) + 1)
        else:
            gaps = [old[0], *[""] * (len(change.wrong) - 1), old[-1]]
            if change.start == change.end and old[0] and not _SPACE_BETWEEN_HAN.search(self._line):
                gaps[-1] = ""  # the line isn't split into words, so its one space isn't doubled
        for index, (left, right) in enumerate(self._joints(change)):
            if not gaps[index] and _WORD.match(left) and _WORD.match(right):
                gaps[index] = " "
        return gaps

    def _english_gaps(self, change: Change) -> list[str]:
        joints = self._joints(change)
        gaps = [" "] * len(joints)
        if change.start < change.end < len(self.units):
            gaps[-1] = self._gaps[change.end] or " "
        if 0 < change.start < len(self.units):
            gaps[0] = self._gaps[change.start] or gaps[0]
        for index, (left, right) in enumerate(joints):
            if (left in _OPENING or right in _CLOSING) and not self._is_tokenized:
                gaps[index] = ""
        # A quotation mark or a dash that touched the old units touches the new ones.
        before, after = joints[0][0], joints[-1][1]
        if before and not self._gaps[change.start] and not _WORD.match(before) and before not in _CLOSING:
            gaps[0] = ""
        if after and not self._gaps[change.end] and not _WORD.match(after) and after not in _OPENING:
            gaps[-1] = ""
        return gaps
