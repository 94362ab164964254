"""Which of a table's columns are read. Names or positions say so, and the contents must not contradict them."""

import logging
import re
from collections.abc import Sequence
from itertools import islice

from ...errors import InputError
from .cells import SAMPLE_ROWS, Row, at_least_half
from .fields import ADVICE, Columns, Fields, columns_by_name
from .values import could_correct, is_flag

logger = logging.getLogger(__name__)

_MIN_SAMPLE = 5  # fewer cells than this may all be rewrites that look nothing like their sources


def _sample_pairs(rows: Sequence[Row], source_column: int, column: int) -> list[tuple[str, str]]:
    """The first cells of a column that are not empty, each after its row's source."""
    filled = (cells for _, cells in rows if len(cells) > max(source_column, column) and cells[column])
    return [(cells[source_column], cells[column]) for cells in islice(filled, SAMPLE_ROWS)]


def _resembles_sources(pairs: Sequence[tuple[str, str]]) -> bool:
    """A fifth of the rows is enough: metadata never resembles the source, and references sometimes don't."""
    return sum(could_correct(source, cell) for source, cell in pairs) >= len(pairs) / 5


def _check_unexpected(unexpected: list[int], references: list[int], source: int, names: list[str], place: str) -> None:
    """Raises InputError unless the `unexpected` columns, which resemble the source, can only be references.

    They can if they follow the source, no named column holds references, and their names differ at most by a number,
    as `teacher1` and `teacher2` do.
    """
    stems = {re.sub(r"\d+", "", names[column]) for column in unexpected}
    if any(names[column] for column in references) or len(stems) > 1 or unexpected[0] < source:
        title = names[unexpected[0]] or unexpected[0] + 1
        raise InputError(
            f"{place}: the column {title!r} may hold references, or a system's output; "
            "give --reference-field for each column of references"
        )


def find_columns(
    header: list[str],
    rows: Sequence[Row],
    place: str,
    fields: Fields,
    *,
    has_ids: bool,
    default_source: int | None,
    verify: bool,
) -> Columns:
    """The columns of the id, the source and the references. Raises InputError if the table is ambiguous.

    Args:
        header: the columns' names, or an empty list.
        rows: the rows below the header.
        place: the file, and the header's line, for messages.
        fields: the columns that the user named.
        has_ids: whether the rows start with an id.
        default_source: the source's column, if no name tells.
        verify: whether to refuse references that don't resemble their sources.
    """
    width = max(len(cells) for _, cells in rows)
    names = header + [""] * (width - len(header))
    named = columns_by_name(names, fields, place, default_source)
    source, id_column = named.source, named.id
    if id_column is None and has_ids and source > 0 and not names[0]:
        id_column = 0
    if fields.references:
        return Columns(source, named.references, id_column)

    references, unexpected = [], []
    for column, title in enumerate(names):
        if column in (id_column, source):
            continue
        pairs = _sample_pairs(rows, source, column)
        if not pairs:
            continue
        is_expected = column in named.references or (not title and column > source)
        resembles = _resembles_sources(pairs)
        holds_flags = at_least_half(is_flag(cell) and not is_flag(text) for text, cell in pairs)
        too_few_to_tell = len(pairs) < _MIN_SAMPLE and (bool(title) or has_ids) and not is_flag(pairs[0][0])
        if holds_flags or not (is_expected or resembles):
            logger.info(f"{place}: the column {title or column + 1!r} is not read")
        elif not is_expected:
            unexpected.append(column)
        elif resembles or too_few_to_tell or not verify:
            references.append(column)
        else:
            raise InputError(
                f"{place}: column {column + 1} doesn't look like corrections of column {source + 1}; {ADVICE}"
            )
    if unexpected:
        _check_unexpected(unexpected, references, source, names, place)
    return Columns(source, sorted(references + unexpected), id_column)
