"""What separates a file's cells, if it has any: a comma may as well be part of a sentence."""

import csv
from contextlib import suppress

from .cells import MOST_TITLE_ROWS, SENTENCE_END, Lines, first_lines, has_id, has_tag, is_header, is_pair, most, trimmed
from .fields import Fields, known_names

SEPARATORS = "\t,;|"


def sample_rows(head: Lines, separator: str) -> list[list[str]]:
    """A rough split, for recognising a format. Each line is read alone, so an odd quotation mark can't join them."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # a line may be longer than any cell
        for line in head:
            rows += map(trimmed, csv.reader([line], delimiter=separator, skipinitialspace=True))
    return list(filter(None, rows))


def _shows_header(head: Lines, separator: str, fields: Fields) -> bool:
    """One name is not enough: a sentence may start with "Wrong, " or "No, " too."""
    rows = sample_rows(head[: MOST_TITLE_ROWS + 1], separator)
    return any(is_header(row, fields) and len(known_names(row, fields)) > 1 for row in rows)


def _shows_records(head: Lines, separator: str) -> bool:
    """Whether splitting gives rows with ids or tags, or sentences beside their corrections."""
    rows = sample_rows(head, separator)
    if most(line.partition(separator)[2].startswith(" ") for line in head):  # as in prose: ask for more
        ends = SENTENCE_END.search
        return len(rows) > 2 and most(has_id(row) or has_tag(row) or (is_pair(row) and ends(row[0])) for row in rows)
    return most(has_id(row) or (has_tag(row) and len(row) > 1) or is_pair(row) for row in rows)


def find_separator(lines: Lines, fields: Fields) -> str | None:
    """None for plain lines."""
    head = first_lines(lines)
    if most("\t" in line.rstrip() for line in head):
        return "\t"
    named = (mark for mark in SEPARATORS if _shows_header(head, mark, fields))
    return next(named, None) or next((mark for mark in SEPARATORS if _shows_records(head, mark)), None)


def table_separator(lines: Lines, fields: Fields, among: str = SEPARATORS) -> str:
    """For a file that is known to be a table."""
    head, found = first_lines(lines), find_separator(lines, fields)
    if found and found in among:
        return found
    return next((mark for mark in among if most(len(row) > 1 for row in sample_rows(head, mark))), among[0])
