"""Which of a table's columns are read. Names or positions say so, and the contents must not contradict them."""

import logging
import re
from collections.abc import Sequence
from itertools import islice

from ...errors import InputError
from .cells import SAMPLE, Row, most
from .fields import ADVICE, Columns, Fields, choose
from .values import could_correct, is_flag

logger = logging.getLogger(__name__)

_FEW = 5  # fewer cells than this may all be rewrites that look nothing like their sources


def find_columns(
    header: list[str], rows: Sequence[Row], name: str, fields: Fields, ids: bool, source: int | None, doubt: bool
) -> Columns:
    """`source` is its position if no name tells. With `doubt`, the references must resemble it."""
    names = header + [""] * (max(len(cells) for _, cells in rows) - len(header))
    chosen = choose(names, fields, name, source)
    source = chosen.source
    key = 0 if chosen.id is None and ids and source > 0 and not names[0] else chosen.id
    if fields.references:
        return Columns(source, chosen.references, key)
    references, unknown = [], []
    for at, title in enumerate(names):
        filled = (cells for _, cells in rows if len(cells) > max(source, at) and cells[at])
        if at in (key, source) or not (pairs := [(cells[source], cells[at]) for cells in islice(filled, SAMPLE)]):
            continue
        # A fifth of the rows is enough: metadata never resembles the source, and references sometimes don't.
        fits = 5 * sum(could_correct(*pair) for pair in pairs) >= len(pairs)
        expected = at in chosen.references or (not title and at > source)
        if most(is_flag(cell) and not is_flag(text) for text, cell in pairs) or not (expected or fits):
            logger.info(f"{name}: the column {title or at + 1!r} is not read")
        elif not expected:
            unknown.append(at)
        elif fits or not doubt or (len(pairs) < _FEW and (title or ids) and not is_flag(pairs[0][0])):
            references.append(at)
        else:
            raise InputError(f"{name}: column {at + 1} doesn't look like corrections of column {source + 1}; {ADVICE}")
    # With no other candidate, one column after the source is the references, and so are `teacher1` and `teacher2`.
    stems = {re.sub(r"\d+", "", names[at]) for at in unknown}
    if unknown and (any(names[at] for at in references) or len(stems) > 1 or unknown[0] < source):
        raise InputError(
            f"{name}: the column {names[unknown[0]] or unknown[0] + 1!r} may hold references, or a system's output; "
            "give --reference-field for each column of references"
        )
    return Columns(source, sorted(references + unknown), key)
