"""A blind sheet of the strategies' disagreements, and the tally of people's judgements on it."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...corpus.formats.cells import skip_titles, split_rows
from ...corpus.formats.fields import Fields
from ...corpus.formats.objects import parse_json
from ...corpus.formats.separators import table_separator
from ...corpus.sheets import write_sheet
from ...errors import InputError
from ...files import read_lines, write_text
from .picks import Pick

SHEET, KEY = "sheet.csv", "key.json"
OUTCOMES = ["only_mld", "only_minl", "both", "neither"]
_ITEM_COLUMN = "item"
_VERDICT_COLUMN = "good"
_VERDICT_HEADING = f"{_VERDICT_COLUMN}: A B both or neither"


def write_blind_sheet(picks: Sequence[Pick], size: int, seed: int, folder: Path) -> int:
    """Writes a sheet to judge, and its key, into `folder`. Returns the number of items on the sheet.

    Args:
        picks: Only those where the strategies differ are used.
        size: The greatest number of items.
        seed: Draws the items, and which strategy's pick is shown as A.
        folder: An existing folder.
    """
    rng = random.Random(seed)
    differing = [pick for pick in picks if pick.mld != pick.minl]
    rows = []
    key = {}
    for pick in rng.sample(differing, min(size, len(differing))):
        a, b = rng.sample([pick.mld, pick.minl], 2)
        texts = [pick.source, pick.references[a], pick.references[b]]
        # An item's name is a hash of what it shows, so that another sheet's key can't misread it.
        item = "x" + hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:11]
        rows.append([item, *texts, ""])
        key[item] = {"id": pick.id, "mld": "A" if a == pick.mld else "B"}
    write_sheet(folder / SHEET, [_ITEM_COLUMN, "source", "A", "B", _VERDICT_HEADING], rows)
    write_text(folder / KEY, json.dumps(key, ensure_ascii=False, indent=1))
    return len(rows)


def _read_key(path: Path) -> dict[str, str]:
    """For each item, the column that has MLD's pick: "a" or "b"."""
    key = parse_json("\n".join(read_lines(path)), str(path))
    columns = {"A": "a", "B": "b"}
    try:
        return {item: columns[entry["mld"]] for item, entry in key.items()}
    except AttributeError, KeyError, TypeError:
        raise InputError(f"{path}: not a key that `multiref selections` wrote") from None


def _read_verdicts(sheet: Path, encoding: str | None) -> Iterator[tuple[int, str, str]]:
    """Each row's line number, item and verdict."""
    lines = read_lines(sheet, encoding)
    rows = split_rows(lines, str(sheet), table_separator(lines, Fields(source=_ITEM_COLUMN)))
    rows = skip_titles(rows, str(sheet), lambda cells: _ITEM_COLUMN in map(str.lower, cells))
    _, headings = next(rows, (0, []))
    columns = [heading.lower().partition(":")[0] for heading in headings]
    if _ITEM_COLUMN not in columns or _VERDICT_COLUMN not in columns:
        raise InputError(f"{sheet}: expected a header with the columns {_ITEM_COLUMN!r} and {_VERDICT_HEADING!r}")
    for number, cells in rows:
        row = dict(zip(columns, cells, strict=False))
        yield number, row.get(_ITEM_COLUMN, ""), row.get(_VERDICT_COLUMN, "")


def tally(sheet: Path, key_path: Path, encoding: str | None = None) -> dict[str, int]:
    """Counts each of `OUTCOMES` on a judged sheet, and the items that are left "unjudged".

    The sheet's rows and columns may be in any order. Its `encoding` is recognised unless it is given.
    """
    mld_column = _read_key(key_path)
    counts = dict.fromkeys(OUTCOMES, 0)
    seen = set()
    for number, item, written in _read_verdicts(sheet, encoding):
        if item in seen:
            raise InputError(f"{sheet}:{number}: the item {item[:40]!r} occurs twice")
        if item not in mld_column:
            raise InputError(
                f"{sheet}:{number}: the item {item[:40]!r} is not in {key_path}; is that this sheet's key?"
            )
        seen.add(item)
        verdict = written.lower()
        if verdict == mld_column[item]:
            counts["only_mld"] += 1
        elif verdict in ("a", "b"):
            counts["only_minl"] += 1
        elif verdict in ("both", "neither"):
            counts[verdict] += 1
        elif verdict:
            raise InputError(f"{sheet}:{number}: expected A, B, both or neither, found {written[:40]!r}")
    judged = sum(counts.values())
    if judged == 0:
        raise InputError(f"{sheet}: no row is judged; fill the column {_VERDICT_HEADING!r}")
    return counts | {"unjudged": len(mld_column) - judged}
