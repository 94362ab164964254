"""Corrections as text, JSON Lines or a diff, with a line for each line of the source."""

import json
from collections import deque
from collections.abc import Iterator

import regex

from .results import Correction
from .sentences import LINE_END

_CONTROL = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}--\t\n]", regex.V1)
_BRACKETS = "[-{}-]", "{{+{}+}}"
_COLOURS = "\x1b[9;31m{}\x1b[0m", "\x1b[4;32m{}\x1b[0m"


def escape(text: str) -> str:
    """Control characters, which a terminal would obey and some readers take for line ends, as JSON writes them."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def lines(correction: Correction) -> Iterator[Correction]:
    """Without line ends and byte order marks, which no edit touches."""
    source, edits, start = correction.source, deque(correction.edits), 0
    while start < len(source):
        start += source.startswith("\ufeff", start)
        end, after = match.span() if (match := LINE_END.search(source, start)) else (len(source),) * 2
        line = Correction(source[start:end])
        while edits and edits[0].end <= end:
            line.edits.append(edits.popleft().moved(-start))
        yield line
        start = after


def as_json(line: Correction) -> str:
    return escape(json.dumps(line.to_dict(), ensure_ascii=False))


def as_diff(line: Correction, colour: bool) -> str:
    parts, done = [], 0
    for start, end, replacement, _ in line.edits:
        changes = zip(_COLOURS if colour else _BRACKETS, (line.source[start:end], replacement), strict=True)
        parts += [escape(line.source[done:start]), *(form.format(escape(text)) for form, text in changes if text)]
        done = end
    return "".join(parts) + escape(line.source[done:])
