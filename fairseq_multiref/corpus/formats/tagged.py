"""Tables whose first cells say what follows: S/T blocks, and NLPCC's Lang-8."""

from collections.abc import Iterator

from ...errors import InputError
from ..records import Record
from .cells import SAMPLE, Lines, has_id, has_tag, most, skip_titles, split_rows, unexpected
from .fields import Fields
from .separators import table_separator


def read_blocks(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    separator = table_separator(lines, fields)
    blocks: list[list[str]] = []
    rows = list(skip_titles(split_rows(lines, name, separator), name, has_tag))
    tabs_are_text = separator == "\t" and not most(len(cells) > 2 for _, cells in rows[:SAMPLE])
    for row in rows:
        tag, text = row[1][0], "\t".join(row[1][1:])
        if len(row[1]) > 2 and not tabs_are_text:
            raise InputError(f"{name}:{row[0]}: a third column, or a sentence with {separator!r} that is not quoted")
        if tag == "S" and text:
            blocks.append([text])
        elif tag == "T" and blocks:
            blocks[-1].append(text)
        else:
            raise unexpected(name, row, "'S<TAB>source' or 'T<TAB>reference'")
    return (Record(str(key), source, tuple(rest)) for key, (source, *rest) in enumerate(blocks, 1))


def is_counted(cells: list[str]) -> bool:
    return len(cells) > 2 and cells[1] == str(len(cells) - 3) and has_id(cells)


def read_lang8(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """The first column counts sentences within an essay, so a record's id is its line number."""
    for row in skip_titles(split_rows(lines, name, table_separator(lines, fields)), name, has_id):
        number, cells = row
        if len(cells) < 3 or not (cells[0].isdigit() and cells[1].isdigit() and cells[2]):
            raise unexpected(name, row, "'number<TAB>count<TAB>source<TAB>correction...'")
        yield Record(str(number), cells[2], tuple(filter(None, cells[3:])), miscounted=not is_counted(cells))
