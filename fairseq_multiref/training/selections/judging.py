"""A blind sheet of the strategies' disagreements, and the tally of people's judgements on it."""

import hashlib
import json
import random
from collections.abc import Sequence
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
_ITEM, _VERDICT = "item", "good: A B both or neither"


def write_blind_sheet(picks: Sequence[Pick], size: int, seed: int, folder: Path) -> int:
    """Gives the number of rows. An item's name is a hash of what it shows, so no other sheet's key can misread it."""
    rng, differing = random.Random(seed), [pick for pick in picks if pick.mld != pick.minl]
    rows, key = [], {}
    for pick in rng.sample(differing, min(size, len(differing))):
        order = rng.sample([pick.mld, pick.minl], 2)
        texts = [pick.source, *(pick.references[at] for at in order)]
        item = "x" + hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:11]
        rows.append([item, *texts, ""])
        key[item] = {"id": pick.id, "mld": "AB"[order.index(pick.mld)]}
    write_sheet(folder / SHEET, [_ITEM, "source", "A", "B", _VERDICT], rows)
    write_text(folder / KEY, json.dumps(key, ensure_ascii=False, indent=1))
    return len(rows)


def _read_key(path: Path) -> dict[str, str]:
    """The column, a or b, in which each item has MLD's pick."""
    key = parse_json("\n".join(read_lines(path)), str(path))
    try:
        return {item: {"A": "a", "B": "b"}[entry["mld"]] for item, entry in key.items()}
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{path}: not a key that `multiref selections` wrote") from None


def tally(sheet: Path, key_path: Path, encoding: str | None = None) -> dict[str, int]:
    """Counts each outcome, and the key's items that are left `unjudged`. Rows and columns may be in any order."""
    lines, name, key = read_lines(sheet, encoding), str(sheet), _read_key(key_path)
    rows = split_rows(lines, name, table_separator(lines, Fields(source=_ITEM)))
    rows = skip_titles(rows, name, lambda cells: _ITEM in map(str.lower, cells))
    header = [cell.lower().partition(":")[0] for cell in next(rows, (0, []))[1]]
    if not {_ITEM, "good"} <= set(header):
        raise InputError(f"{name}: expected a header with the columns {_ITEM!r} and {_VERDICT!r}")
    counts, seen = dict.fromkeys(OUTCOMES, 0), set()
    for number, cells in rows:
        row = dict(zip(header, cells, strict=False))
        item, verdict = row.get(_ITEM, ""), row.get("good", "").lower()
        if item not in key or item in seen:
            cause = "occurs twice" if item in seen else f"is not in {key_path}; is that this sheet's key?"
            raise InputError(f"{name}:{number}: the item {item[:40]!r} {cause}")
        seen.add(item)
        if verdict in ("a", "b"):
            counts["only_mld" if verdict == key[item] else "only_minl"] += 1
        elif verdict in ("both", "neither"):
            counts[verdict] += 1
        elif verdict:
            raise InputError(f"{name}:{number}: expected A, B, both or neither, found {row['good'][:40]!r}")
    if not any(counts.values()):
        raise InputError(f"{name}: no row is judged; fill the column {_VERDICT!r}")
    return counts | {"unjudged": len(key) - sum(counts.values())}
