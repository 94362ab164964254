"""Tables with a record in each row: para, two-column TSV and CSV, and any table with a header."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...errors import InputError
from ..records import Record
from .cells import (
    MOST_TITLE_ROWS,
    SAMPLE,
    SENTENCE_END,
    Lines,
    Row,
    has_id,
    is_header,
    is_pair,
    like_data,
    most,
    skip_titles,
    split_rows,
    unexpected,
)
from .columns import find_columns
from .fields import ADVICE, REFERENCE_NAME, Fields
from .separators import SEPARATORS, table_separator
from .values import references_in


def _header_and_body(rows: list[Row], name: str, fields: Fields, ids: bool) -> tuple[Row | None, list[Row]]:
    """Titles go, and so do the header's repeats, which joining files leaves."""
    width = 2 if most(len(cells) > 1 for _, cells in rows[:SAMPLE]) else 1
    for _, cells in rows[: MOST_TITLE_ROWS + 1]:
        if is_header(cells, fields) and len(cells) >= width:
            header, *body = skip_titles(iter(rows), name, cells.__eq__)
            return header, [row for row in body if row[1] != cells]
        if like_data(cells):
            break

    def begins(cells: list[str]) -> object:
        """A row with room for a record is never a title."""
        return has_id(cells) or len(cells) >= width + ids or (not ids and SENTENCE_END.search(cells[0]))

    rows = list(skip_titles(iter(rows), name, begins))
    if ids and not (has_id(rows[0][1]) or like_data(rows[0][1])):  # a header of unknown names
        return rows[0], rows[1:]
    return None, rows


def _may_be_header(rows: list[Row]) -> bool:
    """Whether the first row is short labels, which differ from each other or from the sentences below."""
    first = rows[0][1]
    if len(set(first)) < 2 or any(len(cell.split()) > 3 or SENTENCE_END.search(cell) for cell in first):
        return False
    return not is_pair(first) or most(SENTENCE_END.search(cells[0]) for _, cells in rows[1:SAMPLE])


def _check_widths(header: Row, rows: list[Row], lines: Lines, name: str, separator: str, ids: bool) -> None:
    """Cells past the header are further references, in para or among whole sentences. Any others were cut off."""
    width = lines[header[0] - 1].count(separator) + 1
    for number, cells in rows:
        if len(cells) > width:
            whole = (ids and separator == "\t") or all(map(SENTENCE_END.search, cells[int(ids) :]))
            if not (whole and REFERENCE_NAME.fullmatch(header[1][-1])):
                raise InputError(
                    f"{name}:{number}: {len(cells)} cells under a header of {width}; "
                    f"a sentence that holds {separator!r} must be in quotation marks, and every column needs a name"
                )


def _cuts_a_sentence(texts: list[str], line: str, separator: str) -> bool:
    """Whether a sentence's own comma, as in "Well, no" or "1,000", was left unquoted."""
    for left, right in pairwise(texts):
        in_number = left[-1].isdigit() and re.match(r"\d{3}", right) and f"{left}{separator}{right}" in line
        if in_number or (f"{left}{separator} {right}" in line and not SENTENCE_END.search(left)):
            return True
    return False


def read_table(
    lines: Lines, name: str, fields: Fields, separators: str = SEPARATORS, para: bool = False, guessed: bool = False
) -> Iterator[Record]:
    """In `para`, rows start with an id and the source. If the format is `guessed`, the contents must bear it out."""
    separator = table_separator(lines, fields, separators)
    if not (rows := list(split_rows(lines, name, separator))):
        return
    ids = para or most(has_id(cells) for _, cells in rows[:SAMPLE] if len(cells) > 1 and not is_header(cells, fields))
    header, rows = _header_and_body(rows, name, fields, ids)
    if not rows:
        return
    doubt = guessed and not fields.source
    if header:
        _check_widths(header, rows, lines, name, separator, ids)
        columns = find_columns(header[1], rows, f"{name}:{header[0]}", fields, ids, 1 if para else None, doubt)
    else:
        columns = find_columns([], rows, name, fields, ids, int(ids), doubt)
        if doubt and not ids and _may_be_header(rows):
            raise InputError(f"{name}:{rows[0][0]}: this may be a header; {ADVICE} (1 and 2 if it is a record)")
    for count, row in enumerate(rows, 1):
        number, cells = row
        place, line = f"{name}:{number}", lines[number - 1]
        if ids and columns.id == 0 and not fields.id and not has_id(cells):
            raise unexpected(name, row, "'id<TAB>source<TAB>reference...'")
        if len(cells) == 1 and columns.references and separator not in line:
            raise unexpected(name, row, "a source and a reference")
        if len(cells) <= columns.source or not (source := cells[columns.source]):
            raise InputError(f"{place}: the source is empty")
        texts = [cells[at] for at in columns.references if at < len(cells) and cells[at]]
        if separator != "\t" and len(texts) > 1 and _cuts_a_sentence([source, *texts], line, separator):
            raise InputError(f"{place}: a sentence that holds {separator!r} must be in quotation marks")
        references = [reference for text in texts for reference in references_in(text, source, place)]
        key = cells[columns.id] if columns.id is not None and columns.id < len(cells) else ""
        yield Record(key or str(count), source, tuple(references))
