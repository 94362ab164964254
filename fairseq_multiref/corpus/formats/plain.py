"""Sentences with nothing around them: a file of sources, or line-aligned files."""

import logging
from collections.abc import Iterator, Sequence

from ...errors import InputError
from ...files import read_lines
from ..records import Record
from .cells import Lines, numbered
from .fields import REFERENCE_NAME, SOURCE_NAME, Fields

logger = logging.getLogger(__name__)


def _is_header(number: int, row: Sequence[str], name: str) -> bool:
    if header := bool(SOURCE_NAME.fullmatch(row[0])) and all(map(REFERENCE_NAME.fullmatch, row[1:])):
        logger.info(f"{name}:{number}: skipped as a header: {row[0]!r}")
    return header


def read_sources(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    rows = [(number, line.strip()) for number, line in numbered(lines)]
    start = len(rows) > 1 and _is_header(rows[0][0], rows[0][1:], name)
    return (Record(str(key), source) for key, (_, source) in enumerate(rows[start:], 1))


def read_aligned(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """A file of sources, then files of references. Rows that are blank in all of them are skipped."""
    columns = [[line.strip() for line in read_lines(path, encoding)] for path in paths]
    filled = [max((number for number, line in enumerate(column, 1) if line), default=0) for column in columns]
    for path, column, last in zip(paths, columns, filled, strict=True):
        if not last <= filled[0] <= len(column):
            raise InputError(f"{path} has {last:,} lines, but its source {paths[0]} has {filled[0]:,}")
    records: list[Record] = []
    for number, row in enumerate(zip(*columns, strict=False), 1):
        if row[0] and (records or not _is_header(number, row, paths[0])):
            records.append(Record(str(len(records) + 1), row[0], row[1:]))
        elif any(row) and not row[0]:
            raise InputError(f"{paths[0]}:{number}: the source is empty but a reference is not")
    if not records:
        raise InputError(f"{paths[0]}: no sentences")
    return records
