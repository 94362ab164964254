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


def _skips_as_header(row: Sequence[str], name: str, line_number: int) -> bool:
    """Whether a row is just the names of a source and its references. If so, a message says that it is skipped."""
    is_header = bool(SOURCE_NAME.fullmatch(row[0])) and all(map(REFERENCE_NAME.fullmatch, row[1:]))
    if is_header:
        logger.info(f"{name}:{line_number}: skipped as a header: {row[0]!r}")
    return is_header


def read_sources(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads each line that is not blank as a source without references."""
    rows = [(line_number, line.strip()) for line_number, line in numbered(lines)]
    if len(rows) > 1:
        line_number, first_line = rows[0]
        if _skips_as_header([first_line], name, line_number):
            del rows[0]
    for number, (_, source) in enumerate(rows, 1):
        yield Record(str(number), source)


def _place(path: str, index: int) -> str:
    return f"{path}:{index + 1}"


def _last_filled_line(lines: Lines) -> int:
    return max((number for number, _ in numbered(lines)), default=0)


def _read_columns(paths: Sequence[str], encoding: str | None) -> list[list[str]]:
    """Each file's lines, up to the last source. Blank lines at a file's end don't count."""
    columns = [[line.strip() for line in read_lines(path, encoding)] for path in paths]
    source_count = _last_filled_line(columns[0])
    for path, column in zip(paths[1:], columns[1:], strict=True):
        filled_count = _last_filled_line(column)
        if filled_count > source_count or len(column) < source_count:
            raise InputError(f"{path} has {filled_count:,} lines, but its source {paths[0]} has {source_count:,}")
    return [column[:source_count] for column in columns]


def read_aligned(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """Reads a file of sources, then files of references. Rows that are blank in all of them are skipped.

    A blank line beside a reference is padding. A source whose lines are all blank has one empty reference: that is
    how line-aligned files say that a sentence was deleted, and how the official scorers read them.
    """
    columns = _read_columns(paths, encoding)
    for path, column in zip(paths[1:], columns[1:], strict=True):
        check_order(column, columns[0], partial(_place, path))
    records: list[Record] = []
    deleted_lines = []
    for number, row in enumerate(zip(*columns, strict=True), 1):
        source, references = row[0], tuple(filter(None, row[1:]))
        if references and not source:
            raise InputError(f"{paths[0]}:{number}: the source is empty but a reference is not")
        if not source or (not records and _skips_as_header(row, paths[0], number)):
            continue
        if not references and len(paths) > 1:
            references = ("",)
            deleted_lines.append(number)
        records.append(Record(str(len(records) + 1), source, references))
    if not records:
        raise InputError(f"{paths[0]}: no sentences")
    if deleted_lines:
        logger.warning(
            f"{paths[0]}:{deleted_lines[0]}: every reference is blank, which counts as deleting the sentence "
            f"({len(deleted_lines):,} of {len(records):,} sentences)"
        )
    return records
