"""What separates a file's cells, if it has any: a comma may as well be part of a sentence."""

import csv
from contextlib import suppress

from .cells import (
    MAX_TITLE_ROWS,
    Lines,
    at_least_half,
    ends_sentence,
    first_lines,
    has_id,
    has_tag,
    is_header,
    is_pair,
    trimmed,
)
from .fields import Fields, known_names

SEPARATORS = "\t,;|"


def sample_rows(head: Lines, separator: str) -> list[list[str]]:
    """A rough split, for recognising a format. Each line is read alone, so an odd quotation mark can't join them."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # a line may be longer than any cell
        for line in head:
            rows += map(trimmed, csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cells for cells in rows if cells]


def _gives_header(head: Lines, separator: str, fields: Fields) -> bool:
    """Whether splitting gives a header. One name is not enough: a sentence may start with "Wrong, " or "No, " too."""
    rows = sample_rows(head[: MAX_TITLE_ROWS + 1], separator)
    return any(is_header(cells, fields) and len(known_names(cells, fields)) > 1 for cells in rows)


def _gives_records(head: Lines, separator: str) -> bool:
    """Whether splitting gives rows with ids or tags, or sentences beside their corrections."""
    rows = sample_rows(head, separator)
    # In prose, a space follows a comma. Such a file must give more evidence: three rows, and whole sentences.
    spaced_like_prose = at_least_half(line.partition(separator)[2].startswith(" ") for line in head)
    if spaced_like_prose:
        return len(rows) > 2 and at_least_half(
            has_id(cells) or has_tag(cells) or (is_pair(cells) and ends_sentence(cells[0])) for cells in rows
        )
    return at_least_half(has_id(cells) or (has_tag(cells) and len(cells) > 1) or is_pair(cells) for cells in rows)


def find_separator(lines: Lines, fields: Fields) -> str | None:
    """The one of SEPARATORS that makes a table of the lines, or None if they are plain sentences."""
    head = first_lines(lines)
    if at_least_half("\t" in line.rstrip() for line in head):
        return "\t"
    for separator in SEPARATORS:
        if _gives_header(head, separator, fields):
            return separator
    for separator in SEPARATORS:
        if _gives_records(head, separator):
            return separator
    return None


def table_separator(lines: Lines, fields: Fields, allowed: str = SEPARATORS) -> str:
    """The likeliest of the `allowed` separators, for a file that is known to be a table."""
    found = find_separator(lines, fields)
    if found and found in allowed:
        return found
    head = first_lines(lines)
    for separator in allowed:
        if at_least_half(len(cells) > 1 for cells in sample_rows(head, separator)):
            return separator
    return allowed[0]
