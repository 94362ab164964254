"""Tables with a record in each row: para, two-column TSV and CSV, and any table with a header."""

from collections.abc import Iterator

from ...errors import InputError
from ..records import Record
from .cells import MOST_TITLE_ROWS, SAMPLE, SENTENCE_END, Lines, Row, is_pair, most, skip_titles, split_rows, unexpected
from .columns import by_header, by_position, refuse_doubtful
from .fields import Fields
from .separators import SEPARATORS, has_id, is_header, table_separator


def _header_and_body(rows: list[Row], name: str, fields: Fields, ids: bool) -> tuple[Row | None, list[Row]]:
    """Titles go, and so do the header's repeats, which joining files leaves."""
    wide = most(len(cells) > 1 for _, cells in rows[:SAMPLE])
    for header in rows[: MOST_TITLE_ROWS + 1]:
        if is_header(header[1], fields) and (len(header[1]) > 1 or not wide):
            below = list(skip_titles(iter(rows), name, header[1].__eq__))
            if below[0] is header:
                return header, [row for row in below if row[1] != header[1]]
        if has_id(header[1]) or is_pair(header[1]):
            break

    def begins(cells: list[str]) -> bool:
        return has_id(cells) if ids else not wide or len(cells) > 1 or bool(SENTENCE_END.search(cells[0]))

    return None, list(skip_titles(iter(rows), name, begins))


def _cuts_sentences(line: str, separator: str) -> bool:
    """Whether a space follows some separators and not others, as when a sentence's own commas are left unquoted."""
    return '"' not in line and len({cell[0] == " " for cell in line.split(separator)[1:] if cell.strip()}) > 1


def read_table(
    lines: Lines, name: str, fields: Fields, separators: str = SEPARATORS, ids: bool = False, guessed: bool = False
) -> Iterator[Record]:
    """`ids` says that rows start with one. If the format is `guessed`, the contents must bear it out."""
    separator = table_separator(lines, fields, separators)
    rows = list(split_rows(lines, name, separator))
    ids = ids or most(has_id(cells) for _, cells in rows[:SAMPLE] if len(cells) > 1 and not is_header(cells, fields))
    header, rows = _header_and_body(rows, name, fields, ids)
    if not rows:
        return
    columns = by_header(header, rows, name, fields, ids) if header else by_position(rows, name, fields, ids)
    if guessed and not (header or fields.source):
        refuse_doubtful(rows, name, columns)
    para = ids and columns.id == 0 and not fields.id
    usual_width = len(header[1]) if header else columns.source + 2
    for count, row in enumerate(rows, 1):
        number, cells = row
        if para and not has_id(cells):
            raise unexpected(name, row, "'id<TAB>source<TAB>reference...'")
        if len(cells) == 1 and columns.references and separator not in lines[number - 1]:
            raise unexpected(name, row, "a source and a reference")
        if separator != "\t" and len(cells) > usual_width and _cuts_sentences(lines[number - 1], separator):
            raise InputError(f"{name}:{number}: a sentence that holds {separator!r} must be in quotation marks")
        if len(cells) <= columns.source or not cells[columns.source]:
            raise InputError(f"{name}:{number}: the source is empty")
        key = cells[columns.id] if columns.id is not None and columns.id < len(cells) else ""
        references = [cells[at] for at in columns.references if at < len(cells) and cells[at]]
        yield Record(key or str(count), cells[columns.source], tuple(references))
