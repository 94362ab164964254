"""CGED's files, which look like XML but are not well formed."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import InputError
from ..records import Record
from .cells import Lines
from .essays import element_text, has_essays, read_essays
from .fields import Fields

logger = logging.getLogger(__name__)

_TAG = re.compile(r"<(/?)(TEXT|SENTENCE|CORRECTION)\b([^<>]*)>")
_ID = re.compile(r"""\bid\s*=\s*["']([^"']*)""")


class _Unit(NamedTuple):
    """A <TEXT> or <SENTENCE>, with the <CORRECTION>s after it."""

    line_number: int
    id: str
    source: str
    references: list[str]


def _units(text: str, name: str) -> list[_Unit]:
    units: list[_Unit] = []
    line_number, counted_to = 1, 0
    tags = _TAG.finditer(text)
    for opening in tags:
        line_number += text.count("\n", counted_to, opening.start())
        counted_to = opening.start()
        slash, tag, attributes = opening.groups()
        closing = next(tags, None)
        if slash or not closing or closing.group(1, 2) != ("/", tag):
            raise InputError(f"{name}:{line_number}: <{slash}{tag}> lacks its other half")
        content = element_text(text[opening.end() : closing.start()])
        if tag != "CORRECTION":
            own_id = _ID.search(attributes)
            units.append(_Unit(line_number, own_id[1] if own_id else "", content, []))
        elif units:
            units[-1].references.append(content)
        else:
            raise InputError(f"{name}:{line_number}: a <CORRECTION> comes before any <TEXT>")
    return units


def read_cged(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads each text with the corrections that follow it. <DOC> tags are unreliable, and play no part."""
    if has_essays(lines):
        yield from read_essays(lines, name)
        return
    for number, unit in enumerate(_units("\n".join(lines), name), 1):
        if unit.source:
            yield Record(unit.id or str(number), unit.source, tuple(unit.references))
        elif any(unit.references):
            raise InputError(f"{name}:{unit.line_number}: the source is empty")
        else:
            logger.info(f"{name}:{unit.line_number}: skipped a unit that holds no text")
