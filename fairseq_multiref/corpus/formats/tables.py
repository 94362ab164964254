"""Tables with a record in each row: para, two-column TSV and CSV, and any table with a header."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...errors import InputError
from ..records import Record
from .cells import (
    MAX_TITLE_ROWS,
    SAMPLE_ROWS,
    Lines,
    Row,
    at_least_half,
    ends_sentence,
    has_id,
    is_header,
    is_pair,
    looks_like_data,
    skip_titles,
    split_rows,
    unexpected_row,
)
from .columns import find_columns
from .fields import ADVICE, REFERENCE_NAME, Fields
from .separators import SEPARATORS, table_separator
from .values import references_in


def _rows_have_ids(rows: list[Row], fields: Fields) -> bool:
    sample = [cells for _, cells in rows[:SAMPLE_ROWS] if len(cells) > 1 and not is_header(cells, fields)]
    return at_least_half(map(has_id, sample))


def _find_header(rows: list[Row], fields: Fields, min_width: int) -> list[str] | None:
    """The cells of a row near the top that holds fields' names, unless data comes before it."""
    for _, cells in rows[: MAX_TITLE_ROWS + 1]:
        if is_header(cells, fields) and len(cells) >= min_width:
            return cells
        if looks_like_data(cells):
            break
    return None


def _header_and_body(rows: list[Row], name: str, fields: Fields, has_ids: bool) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows of data.

    Titles are left out, and so are repeats of the header, which joining files leaves.
    """
    min_width = 2 if at_least_half(len(cells) > 1 for _, cells in rows[:SAMPLE_ROWS]) else 1
    header_cells = _find_header(rows, fields, min_width)
    if header_cells:
        header, *body = skip_titles(iter(rows), name, lambda cells: cells == header_cells)
        return header, [row for row in body if row[1] != header_cells]

    def is_no_title(cells: list[str]) -> bool:
        """A row with room for a record is never a title."""
        if has_id(cells):
            return True
        if has_ids:
            return len(cells) > min_width
        return len(cells) >= min_width or ends_sentence(cells[0])

    rows = list(skip_titles(iter(rows), name, is_no_title))
    _, first_cells = rows[0]
    if has_ids and not has_id(first_cells) and not looks_like_data(first_cells):  # a header of unknown names
        return rows[0], rows[1:]
    return None, rows


def _may_be_header(rows: list[Row]) -> bool:
    """Whether the first row is short labels, which differ from each other or from the sentences below."""
    _, first_cells = rows[0]
    if len(set(first_cells)) < 2 or any(len(cell.split()) > 3 or ends_sentence(cell) for cell in first_cells):
        return False
    return not is_pair(first_cells) or at_least_half(ends_sentence(cells[0]) for _, cells in rows[1:SAMPLE_ROWS])


def _check_widths(header: Row, rows: list[Row], lines: Lines, name: str, separator: str, has_ids: bool) -> None:
    """Raises InputError for a row that is wider than the header, as an unquoted separator in a sentence makes it.

    If the header ends with a reference, the further cells may be references too: in para, or if all are sentences.
    """
    header_line, names = header
    width = lines[header_line - 1].count(separator) + 1
    is_para = has_ids and separator == "\t"
    for line_number, cells in rows:
        if len(cells) <= width:
            continue
        texts = cells[1:] if has_ids else cells
        if REFERENCE_NAME.fullmatch(names[-1]) and (is_para or all(map(ends_sentence, texts))):
            continue
        raise InputError(
            f"{name}:{line_number}: {len(cells)} cells under a header of {width}; "
            f"a sentence that holds {separator!r} must be in quotation marks, and every column needs a name"
        )


def _cuts_a_sentence(texts: list[str], line: str, separator: str) -> bool:
    """Whether two of a line's cells `texts` are one sentence, whose comma, as in "Well, no" or "1,000", is unquoted."""
    for left, right in pairwise(texts):
        if left[-1].isdigit() and re.match(r"\d{3}", right) and f"{left}{separator}{right}" in line:
            return True
        if f"{left}{separator} {right}" in line and not ends_sentence(left):
            return True
    return False


def read_table(
    lines: Lines, name: str, fields: Fields, separators: str = SEPARATORS, para: bool = False, guessed: bool = False
) -> Iterator[Record]:
    """Reads a record from each row.

    Args:
        separators: the characters, one of which separates the cells.
        para: whether the rows are known to start with an id and the source.
        guessed: whether the format was only recognised, so that the contents must bear it out.
    """
    separator = table_separator(lines, fields, separators)
    rows = list(split_rows(lines, name, separator))
    if not rows:
        return
    has_ids = para or _rows_have_ids(rows, fields)
    header, rows = _header_and_body(rows, name, fields, has_ids)
    if not rows:
        return

    verify = guessed and not fields.source
    if header:
        _check_widths(header, rows, lines, name, separator, has_ids)
        header_line, names = header
        place = f"{name}:{header_line}"
        default_source = 1 if para else None
    else:
        names, place = [], name
        default_source = 1 if has_ids else 0
    columns = find_columns(names, rows, place, fields, has_ids=has_ids, default_source=default_source, verify=verify)
    if not header and not has_ids and verify and _may_be_header(rows):
        raise InputError(f"{name}:{rows[0][0]}: this may be a header; {ADVICE} (1 and 2 if it is a record)")

    needs_id = has_ids and columns.id == 0 and not fields.id
    for number, (line_number, cells) in enumerate(rows, 1):
        place, line = f"{name}:{line_number}", lines[line_number - 1]
        if needs_id and not has_id(cells):
            raise unexpected_row(name, line_number, cells, "'id<TAB>source<TAB>reference...'")
        if len(cells) == 1 and columns.references and separator not in line:
            raise unexpected_row(name, line_number, cells, "a source and a reference")
        source = cells[columns.source] if columns.source < len(cells) else ""
        if not source:
            raise InputError(f"{place}: the source is empty")
        texts = [cells[column] for column in columns.references if column < len(cells) and cells[column]]
        if separator != "\t" and len(texts) > 1 and _cuts_a_sentence([source, *texts], line, separator):
            raise InputError(f"{place}: a sentence that holds {separator!r} must be in quotation marks")
        references = []
        for text in texts:
            references += references_in(text, source, place)
        own_id = cells[columns.id] if columns.id is not None and columns.id < len(cells) else ""
        yield Record(own_id or str(number), source, tuple(references))
