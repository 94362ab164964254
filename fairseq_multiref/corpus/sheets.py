"""Tables that people will open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..files import staged

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a sentence as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes a tab-separated table. A name in .csv gets commas, and the byte order mark by which Excel knows UTF-8."""
    separator, encoding = (",", "utf-8-sig") if path.suffix == ".csv" else ("\t", "utf-8")
    with staged(path) as temporary, open(temporary, "w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(map(_as_text, row) for row in rows)
