"""Lines as rows of cells, however a spreadsheet or a script separated and quoted them, and what a row looks like."""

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

SAMPLE_ROWS = 200  # the first rows, from which a file's shape is judged
MAX_TITLE_ROWS = 10  # a title is a row above the header or the data, such as "Essays of 2024"
ID = re.compile(r"(?=[\w.:-]*?\d)[\w.:-]*+", re.ASCII)  # holds a digit, and no space
_SENTENCE_END = re.compile(r"""[.!?。！？…]["'”’]?$""")
_STARTS_AS_DATA = re.compile(r"(\d+|[ST])\s")
_QUOTED_CELL = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
# These two match a whole tab-separated file. In the first, every cell below the titles is quoted, or a number.
_ALL_CELLS_QUOTED = re.compile(rf'(?:[^"\t\n]*+\n)*+(?:(?:{_QUOTED_CELL.pattern}|\d*+) *+[\t\n])*+')
# In the second, a cell is quoted just if it holds a quotation mark, a tab, a line break or a comma.
_QUOTED_WHERE_NEEDED = re.compile(rf'(?:(?:(?!"[^"\t\n,]*+"(?!")){_QUOTED_CELL.pattern}|[^"\t\n]*+)[\t\n])*+')


def numbered(lines: Lines) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each after its line number."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def first_lines(lines: Lines) -> list[str]:
    """The first SAMPLE_ROWS lines that are not blank."""
    return [line for _, line in islice(numbered(lines), SAMPLE_ROWS)]


def at_least_half(answers: Iterable[object]) -> bool:
    """Whether there are answers, and at least half are true. So a stray line can't change a file's format."""
    truths = [bool(answer) for answer in answers]
    return bool(truths) and sum(truths) >= len(truths) / 2


def unwrap(cell: str) -> str:
    """A cell without a spreadsheet's quoting, which wraps a text with quotation marks in more and doubles its own."""
    if cell.count('"') > 4 and _QUOTED_CELL.fullmatch(cell):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def _has_doubled_quotes(lines: Lines) -> bool:
    return any(unwrap(cell) != cell for line in lines if '""' in line for cell in line.split("\t"))


def _is_quoted_as_csv(lines: Lines) -> bool:
    """Whether a tab-separated file's quotation marks are a spreadsheet's. Usually they are part of the text."""
    rows = [line.split("\t") for line in first_lines(lines) if "\t" in line]
    cells = [cell.strip() for row in rows for cell in row]
    texts = [cell for cell in cells if cell and not cell.isdigit()]
    if at_least_half(map(_QUOTED_CELL.fullmatch, texts)) and _ALL_CELLS_QUOTED.fullmatch("\n".join([*lines, ""])):
        return len(rows) > 2 or rows[0][0].startswith('"')  # a row or two may just be direct speech
    with_commas = [text for text in texts if "," in text]
    commas_are_quoted = len(with_commas) > 2 and all(map(_QUOTED_CELL.fullmatch, with_commas))
    if commas_are_quoted or _has_doubled_quotes(lines):
        return bool(_QUOTED_WHERE_NEEDED.fullmatch("\n".join([*lines, ""])))
    return False


def trimmed(raw_cells: Iterable[str]) -> list[str]:
    """The cells without the whitespace around them, up to the last that is not empty."""
    cells = list(map(str.strip, raw_cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split_csv(lines: Lines, name: str, separator: str) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for raw_cells in reader:
            cells = trimmed(raw_cells)
            if cells:
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}:{number}: quotation marks don't pair up, or a cell is too long ({error})") from None


def _split_at_tabs(lines: Lines) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        cells = trimmed(line.split("\t"))
        if '""' in line:
            cells = [unwrap(cell) for cell in cells]
        if cells:
            yield number, cells


def split_rows(lines: Lines, name: str, separator: str) -> Iterator[Row]:
    """The rows of the file `name`, without those that are blank or hold only separators."""
    if separator == "\t" and not _is_quoted_as_csv(lines):
        return _split_at_tabs(lines)
    return _split_csv(lines, name, separator)


def ends_sentence(text: str) -> bool:
    """Whether a text ends with a mark that ends a sentence."""
    return _SENTENCE_END.search(text) is not None


def has_id(cells: Sequence[str]) -> bool:
    """Whether a row is an id and something more."""
    return len(cells) > 1 and bool(ID.fullmatch(cells[0]))


def has_tag(cells: Sequence[str]) -> bool:
    """Whether a row starts as those of the S/T format do."""
    return cells[0] in ("S", "T")


def has_sentence(cells: Sequence[str]) -> bool:
    """Whether a row has several cells, and one of them is a sentence."""
    return len(cells) > 1 and any(len(cell) > 5 and ends_sentence(cell) for cell in cells)


def is_pair(cells: Sequence[str]) -> bool:
    """Whether a row starts with a sentence and what could be its correction."""
    return len(cells) > 1 and alike(cells[0], cells[1])


def is_header(cells: Sequence[str], fields: Fields) -> bool:
    """Whether a row holds fields' names. Beside a sentence it takes two, since one may be a label such as "wrong"."""
    if has_tag(cells):
        return False
    if has_id(cells) and not REFERENCE_NAME.fullmatch(cells[0]):  # "ref1" has the form of an id
        return False
    names_needed = 2 if has_sentence(cells) else 1
    return len(known_names(cells, fields)) >= names_needed


def looks_like_data(cells: Sequence[str]) -> bool:
    """Whether a row may be a record, if a damaged one, and so must not be skipped as a title."""
    return has_sentence(cells) or is_pair(cells) or is_pair(cells[1:]) or bool(_STARTS_AS_DATA.match(cells[0] + " "))


def skip_titles(rows: Iterator[Row], name: str, is_start: Callable[[list[str]], object]) -> Iterator[Row]:
    """The rows from the first whose cells satisfy `is_start`. Each that is skipped is named in a message.

    None is skipped if that row is not near the top, or if one above it looks like data.
    """
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    start = next((index for index, (_, cells) in enumerate(top) if is_start(cells)), 0)
    if any(looks_like_data(cells) for _, cells in top[:start]):
        start = 0
    for number, cells in top[:start]:
        logger.info(f"{name}:{number}: skipped as a title: {' '.join(cells)[:60]!r}")
    return chain(top[start:], rows)


def unexpected_row(name: str, line_number: int, cells: Sequence[str], expected: str) -> InputError:
    """The error for a row that doesn't have the form `expected`."""
    found = "\t".join(cells)
    return InputError(f"{name}:{line_number}: expected {expected}, found {found[:40]!r}")
