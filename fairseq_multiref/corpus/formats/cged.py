"""CGED's files, which look like XML but are not well formed."""

import logging
import re
from collections.abc import Iterator

from ...errors import InputError
from ..records import Record
from .cells import Lines
from .essays import element_text, has_essays, read_essays
from .fields import Fields

logger = logging.getLogger(__name__)

_TAG = re.compile(r"<(/?)(TEXT|SENTENCE|CORRECTION)\b([^<>]*)>")
_ID = re.compile(r"""\bid\s*=\s*["']([^"']*)""")


def _elements(text: str, name: str) -> Iterator[tuple[int, re.Match[str], str]]:
    """Each element's line, opening tag and text."""
    tags, line, done = _TAG.finditer(text), 1, 0
    for opening in tags:
        line, done = line + text.count("\n", done, opening.start()), opening.start()
        closing = next(tags, None)
        if opening[1] or not closing or closing.group(1, 2) != ("/", opening[2]):
            raise InputError(f"{name}:{line}: <{opening[1]}{opening[2]}> lacks its other half")
        yield line, opening, element_text(text[opening.end() : closing.start()])


def read_cged(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Each text with the corrections that follow it. <DOC> tags are unreliable, and play no part."""
    if has_essays(lines):
        yield from read_essays(lines, name)
        return
    units: list[tuple[int, str, list[str]]] = []
    for line, tag, text in _elements("\n".join(lines), name):
        if tag[2] != "CORRECTION":
            key = _ID.search(tag[3])
            units.append((line, key[1] if key else "", [text]))
        elif units:
            units[-1][2].append(text)
        else:
            raise InputError(f"{name}:{line}: a <CORRECTION> comes before any <TEXT>")
    for number, (line, own_id, (source, *references)) in enumerate(units, 1):
        if source:
            yield Record(own_id or str(number), source, tuple(references))
        elif any(references):
            raise InputError(f"{name}:{line}: the source is empty")
        else:
            logger.info(f"{name}:{line}: skipped a unit that holds no text")
