"""Lines as rows of cells, however a spreadsheet or a script separated and quoted them."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from ...errors import InputError
from ...text.distance import alike
from .fields import REFERENCE_NAME, Fields, known_names

logger = logging.getLogger(__name__)

Lines = Sequence[str]
Row = tuple[int, list[str]]  # a line number, and stripped cells up to the last that is filled

SAMPLE = 200  # rows from which a file's shape is judged
MOST_TITLE_ROWS = 10
ID = re.compile(r"(?=[\w.:-]*?\d)[\w.:-]*+", re.ASCII)
_WRAPPED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
_ALL_WRAPPED = re.compile(rf'(?:[^"\t\n]*+\n)*+(?:(?:{_WRAPPED.pattern}|\d*+) *+[\t\n])*+')
_WRAPPED_WHERE_NEEDED = re.compile(rf'(?:(?:(?!"[^"\t\n,]*+"(?!")){_WRAPPED.pattern}|[^"\t\n]*+)[\t\n])*+')
_STARTS_AS_DATA = re.compile(r"(\d+|[ST])\s")
SENTENCE_END = re.compile(r"""[.!?。！？…]["'”’]?$""")


def numbered(lines: Lines) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def first_lines(lines: Lines) -> list[str]:
    return [line for _, line in islice(numbered(lines), SAMPLE)]


def most(answers: Iterable[object]) -> bool:
    """Whether at least half are true, so that a stray line can't change what a file is taken for."""
    truths = list(map(bool, answers))
    return 2 * sum(truths) >= len(truths) > 0


def unwrap(cell: str) -> str:
    """Spreadsheets wrap a cell that holds quotation marks in more of them, and double those inside."""
    return cell[1:-1].replace('""', '"').strip() if cell.count('"') > 4 and _WRAPPED.fullmatch(cell) else cell


def _quotes_wrap_cells(lines: Lines) -> bool:
    """Between tabs, quotation marks are usually text. Not so if they wrap every text, or just those that need it."""
    rows = [line.split("\t") for line in first_lines(lines) if "\t" in line]
    texts = [cell for row in rows for cell in map(str.strip, row) if cell and not cell.isdigit()]
    if most(map(_WRAPPED.fullmatch, texts)) and _ALL_WRAPPED.fullmatch("\n".join([*lines, ""])):
        return len(rows) > 2 or rows[0][0].startswith('"')
    with_commas = [cell for cell in texts if "," in cell]
    signs = len(with_commas) > 2 and all(map(_WRAPPED.fullmatch, with_commas))
    signs = signs or any(unwrap(cell) != cell for line in lines if '""' in line for cell in line.split("\t"))
    return signs and bool(_WRAPPED_WHERE_NEEDED.fullmatch("\n".join([*lines, ""])))


def _split_csv(lines: Lines, name: str, separator: str) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}:{number}: quotation marks don't pair up, or a cell is too long ({error})") from None


def trimmed(raw: Iterable[str]) -> list[str]:
    cells = list(map(str.strip, raw))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def split_rows(lines: Lines, name: str, separator: str) -> Iterator[Row]:
    """Rows that are blank, or only separators, are skipped."""
    plain = separator == "\t" and not _quotes_wrap_cells(lines)
    rows = enumerate((line.split("\t") for line in lines), 1) if plain else _split_csv(lines, name, separator)
    for number, raw in rows:
        if cells := trimmed(raw):
            yield number, list(map(unwrap, cells)) if plain and '""' in lines[number - 1] else cells


def has_id(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and bool(ID.fullmatch(cells[0]))


def has_tag(cells: Sequence[str]) -> bool:
    return cells[0] in ("S", "T")


def has_sentence(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(len(cell) > 5 and SENTENCE_END.search(cell) for cell in cells)


def is_pair(cells: Sequence[str]) -> bool:
    """Whether a row starts with a sentence and what could be its correction."""
    return len(cells) > 1 and alike(cells[0], cells[1])


def is_header(cells: Sequence[str], fields: Fields) -> bool:
    """One name beside a sentence is not enough: that may be a label such as "wrong"."""
    if has_tag(cells) or (has_id(cells) and not REFERENCE_NAME.fullmatch(cells[0])):
        return False
    return len(known_names(cells, fields)) > (1 if has_sentence(cells) else 0)


def like_data(cells: Sequence[str]) -> bool:
    return has_sentence(cells) or is_pair(cells) or is_pair(cells[1:]) or bool(_STARTS_AS_DATA.match(cells[0] + " "))


def skip_titles(rows: Iterator[Row], name: str, begins: Callable[[list[str]], object]) -> Iterator[Row]:
    """From the first row that `begins` the data, unless one above it looks like damaged data."""
    first = list(islice(rows, MOST_TITLE_ROWS + 1))
    start = next((at for at, (_, cells) in enumerate(first) if begins(cells)), 0)
    if any(like_data(cells) for _, cells in first[:start]):
        start = 0
    for number, cells in first[:start]:
        logger.info(f"{name}:{number}: skipped as a title: {' '.join(cells)[:60]!r}")
    return chain(first[start:], rows)


def unexpected(name: str, row: Row, shape: str) -> InputError:
    found = "\t".join(row[1])
    return InputError(f"{name}:{row[0]}: expected {shape}, found {found[:40]!r}")
