"""Tables whose first cells say what follows: S/T blocks, and NLPCC's Lang-8."""

from collections.abc import Iterator

from ...errors import InputError
from ..records import Record
from .cells import SAMPLE_ROWS, Lines, at_least_half, has_id, has_tag, skip_titles, split_rows, unexpected_row
from .fields import Fields
from .separators import table_separator


def read_st(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads a row `S<TAB>source` for each record, followed by a row `T<TAB>reference` for each reference."""
    separator = table_separator(lines, fields)
    rows = list(skip_titles(split_rows(lines, name, separator), name, has_tag))
    tabs_are_text = separator == "\t" and not at_least_half(len(cells) > 2 for _, cells in rows[:SAMPLE_ROWS])
    blocks: list[list[str]] = []
    for line_number, cells in rows:
        if len(cells) > 2 and not tabs_are_text:
            raise InputError(
                f"{name}:{line_number}: a third column, or a sentence with {separator!r} that is not quoted"
            )
        tag, text = cells[0], "\t".join(cells[1:])
        if tag == "S" and text:
            blocks.append([text])
        elif tag == "T" and blocks:
            blocks[-1].append(text)
        else:
            raise unexpected_row(name, line_number, cells, "'S<TAB>source' or 'T<TAB>reference'")
    for number, (source, *references) in enumerate(blocks, 1):
        yield Record(str(number), source, tuple(references))


def is_counted(cells: list[str]) -> bool:
    """Whether a row is Lang-8's, and its second cell rightly counts the corrections after its source."""
    return len(cells) > 2 and cells[1] == str(len(cells) - 3) and has_id(cells)


def read_lang8(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads rows of `number<TAB>count<TAB>source<TAB>correction...`.

    The first column counts sentences within an essay, so a record's id is its line number.
    """
    rows = split_rows(lines, name, table_separator(lines, fields))
    for line_number, cells in skip_titles(rows, name, has_id):
        if len(cells) < 3 or not (cells[0].isdigit() and cells[1].isdigit() and cells[2]):
            raise unexpected_row(name, line_number, cells, "'number<TAB>count<TAB>source<TAB>correction...'")
        references = tuple(filter(None, cells[3:]))
        yield Record(str(line_number), cells[2], references, miscounted=not is_counted(cells))
