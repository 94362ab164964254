"""Sentences with nothing around them: a file of sources, or line-aligned files."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

from ...errors import InputError
from ...files import read_lines
from ..records import Record
from ..shifts import check_order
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


def _place(path: str, index: int) -> str:
    return f"{path}:{index + 1}"


def _read_columns(paths: Sequence[str], encoding: str | None) -> list[list[str]]:
    """Each file's lines, up to the last source. Blank lines at a file's end don't count."""
    columns = [[line.strip() for line in read_lines(path, encoding)] for path in paths]
    lengths = [max((number for number, line in enumerate(column, 1) if line), default=0) for column in columns]
    for path, column, length in zip(paths, columns, lengths, strict=True):
        if not length <= lengths[0] <= len(column):
            raise InputError(f"{path} has {length:,} lines, but its source {paths[0]} has {lengths[0]:,}")
    return [column[: lengths[0]] for column in columns]


def read_aligned(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """A file of sources, then files of references. Rows that are blank in all of them are skipped.

    A blank line beside a reference is padding. A source whose lines are all blank has one empty reference: that is
    how line-aligned files say that a sentence was deleted, and how the official scorers read them.
    """
    columns = _read_columns(paths, encoding)
    for path, column in zip(paths[1:], columns[1:], strict=True):
        check_order(column, columns[0], partial(_place, path))
    records: list[Record] = []
    deleted = []
    for number, row in enumerate(zip(*columns, strict=True), 1):
        source, references = row[0], tuple(filter(None, row[1:]))
        if references and not source:
            raise InputError(f"{paths[0]}:{number}: the source is empty but a reference is not")
        if not source or (not records and _is_header(number, row, paths[0])):
            continue
        if not references and len(paths) > 1:
            references = ("",)
            deleted.append(number)
        records.append(Record(str(len(records) + 1), source, references))
    if not records:
        raise InputError(f"{paths[0]}: no sentences")
    if deleted:
        logger.warning(
            f"{paths[0]}:{deleted[0]}: every reference is blank, which counts as deleting the sentence "
            f"({len(deleted):,} of {len(records):,} sentences)"
        )
    return records
