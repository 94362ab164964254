"""What each column of a table holds, judged by its header and by its contents."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ...errors import InputError
from ..records import NO_ERROR, NOT_SENTENCES
from ..text import alike
from .cells import SAMPLE, SENTENCE_END, Row, is_pair, most
from .fields import ADVICE, REFERENCE_NAME, Columns, Fields, choose

logger = logging.getLogger(__name__)

_FEW = 5  # fewer cells than this say little about a column


def _likeness(rows: Sequence[Row], source: int, column: int) -> list[bool]:
    """For the first rows that fill the column, whether it could be a correction of the source."""
    pairs = ((cells[source], cells[column]) for _, cells in rows if len(cells) > max(source, column) and cells[column])
    return [alike(one, other) or other == NO_ERROR or other in NOT_SENTENCES for one, other in islice(pairs, SAMPLE)]


def _like_references(likeness: list[bool]) -> bool:
    """A fifth of the rows is enough: metadata never resembles the source, and references sometimes don't."""
    return 5 * sum(likeness) >= len(likeness)


def _width(rows: Sequence[Row]) -> int:
    return max(len(cells) for _, cells in rows)


def by_header(header: Row, rows: Sequence[Row], name: str, fields: Fields, ids: bool) -> Columns:
    """Columns whose names say nothing are judged by what they hold."""
    place, names = f"{name}:{header[0]}", header[1] + [""] * (_width(rows) - len(header[1]))
    para = ids and not any(map(REFERENCE_NAME.fullmatch, names[1:2]))
    columns = choose(names, fields, place, source=1 if para else None)
    if columns.id is None and ids and columns.source and names[0][-2:].lower() in ("", "id"):
        columns = replace(columns, id=0)
    if fields.references:
        return columns
    references = list(columns.references)
    for at in range(len(names)):
        if at in (columns.id, columns.source, *references) or not (likeness := _likeness(rows, columns.source, at)):
            continue
        if at > columns.source and (_like_references(likeness) or (not names[at] and len(likeness) < _FEW)):
            references.append(at)
        elif most(likeness):
            raise InputError(f"{place}: the column {names[at]!r} may hold references; {ADVICE}")
        else:
            logger.info(f"{name}: the column {names[at] or at + 1!r} is not read")
    return replace(columns, references=sorted(references))


def by_position(rows: Sequence[Row], name: str, fields: Fields, ids: bool) -> Columns:
    """Perhaps an id, then the source, then the references."""
    width = _width(rows)
    columns = choose([""] * width, fields, name, source=int(ids))
    key = 0 if columns.id is None and ids and columns.source else columns.id
    later = [at for at in range(columns.source + 1, width) if at != key]
    return Columns(columns.source, columns.references or later, key)


def refuse_doubtful(rows: Sequence[Row], name: str, columns: Columns) -> None:
    """With no header and no word from the user, the contents must bear out the columns' usual meaning."""
    likeness = {at: _likeness(rows, columns.source, at) for at in columns.references}
    doubtful = [at for at in likeness if not _like_references(likeness[at])]
    if columns.id is not None:
        # After an id and a sentence may come anything, as poor hypotheses do, but not beside real corrections.
        numbers = most(cells[1].isdigit() for _, cells in rows[:SAMPLE] if len(cells) > 2)
        mixed = len(doubtful) < len(likeness) or len(doubtful) > 1 or numbers
        doubtful = [at for at in doubtful if mixed and len(likeness[at]) >= _FEW]
    if doubtful:
        raise InputError(
            f"{name}: column {doubtful[0] + 1} doesn't look like corrections of column {columns.source + 1}; "
            f"{ADVICE}, as names or column numbers, or --format"
        )
    number, first = rows[0]
    labels = all(len(cell.split()) <= 3 and not SENTENCE_END.search(cell) for cell in first)
    if columns.id is None and len(first) > 1 and labels and not is_pair(first):
        raise InputError(f"{name}:{number}: this may be a header; {ADVICE}: its names, or 1 and 2 if it is a record")
