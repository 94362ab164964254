"""Corrections as text, JSON Lines or a diff, with a line for each line of the source."""

import json
from collections import deque
from collections.abc import Iterator

import regex

from .results import Correction
from .sentences import lines_with_ends

_CONTROL = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}--\t\n]", regex.V1)
# How a diff shows removed text, and added text.
_BRACKETS = "[-{}-]", "{{+{}+}}"
_COLOURS = "\x1b[9;31m{}\x1b[0m", "\x1b[4;32m{}\x1b[0m"


def escape(text: str) -> str:
    """Writes control characters as JSON does. A terminal would obey them, and some readers take them for line ends."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def lines(correction: Correction) -> Iterator[Correction]:
    """A correction for each line, without its line end and byte order mark, which no edit touches."""
    source, edits = correction.source, deque(correction.edits)
    for start, end, _ in lines_with_ends(source):
        if source.startswith("\ufeff", start):
            start += 1
        line = Correction(source[start:end])
        while edits and edits[0].end <= end:
            line.edits.append(edits.popleft().moved(-start))
        yield line


def as_json(line: Correction, /, **place: str | int) -> str:
    """One line's correction as a JSON object, which starts with the fields of `place`."""
    return escape(json.dumps(place | line.to_dict(), ensure_ascii=False))


def as_diff(line: Correction, colour: bool) -> str:
    """One line with its edits marked, in colour or in brackets."""
    removed, added = _COLOURS if colour else _BRACKETS
    parts, done = [], 0
    for edit in line.edits:
        parts.append(escape(line.source[done : edit.start]))
        if edit.start < edit.end:
            parts.append(removed.format(escape(line.source[edit.start : edit.end])))
        if edit.replacement:
            parts.append(added.format(escape(edit.replacement)))
        done = edit.end
    return "".join(parts) + escape(line.source[done:])
