"""The files and the before-and-after figures of a search for leakage."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ..files import write_lines
from ..text.language import is_chinese
from .cleaning import count_references
from .leakage import HeldOut, Outcome, Pair, holding_references, seen_references
from .records import Record
from .sheets import write_sheet

FILES = ["pairs.tsv", "references.tsv", "train.jsonl", "removed.jsonl", "test[0-9]*.jsonl"]
_PAIR_COLUMNS = ["test_file", "test_id", "train_id", "bleu", "identical", "remedy", "test_source", "train_source"]
_PAIR_COLUMNS += ["found_as", "test_text", "train_text"]


def _is_identical(pair: Pair) -> bool:
    return normalize("NFC", pair.test.source) == normalize("NFC", pair.train.source)


def _pair_row(pair: Pair, test_file: str) -> list[Any]:
    return [
        test_file,
        pair.test.id,
        pair.train.id,
        f"{pair.bleu:.6f}",
        int(_is_identical(pair)),
        pair.remedy,
        pair.test.source,
        pair.train.source,
        pair.found_as,
        pair.test_text,
        pair.train_text,
    ]


def _sizes(name: str, role: str, before: Sequence[Record], after: Sequence[Record]) -> dict[str, Any]:
    return {
        "corpus": name,
        "role": role,
        "sources_before": len(before),
        "sources_after": len(after),
        "references_before": count_references(before),
        "references_after": count_references(after),
    }


def write_report(
    name: str, train: Sequence[Record], sets: Sequence[HeldOut], outcome: Outcome, folder: Path
) -> list[dict[str, Any]]:
    """Lists the pairs and the references seen in training. Gives figures for training, then for each set."""
    write_sheet(folder / "pairs.tsv", _PAIR_COLUMNS, (_pair_row(pair, sets[pair.set].name) for pair in outcome.pairs))
    chinese = is_chinese(record.source for record in train)
    held_out = [one.records for one in sets]
    holding = holding_references(train, held_out, chinese)
    before = seen_references(holding, held_out, chinese)
    # Only those records and the moved ones can hold a reference afterwards, which saves a second pass over training.
    sources = {record.source for record in holding}
    sources.update(pair.test.source for pair in outcome.pairs if pair.remedy == "move")
    after = seen_references([record for record in outcome.train if record.source in sources], outcome.kept, chinese)
    write_sheet(
        folder / "references.tsv",
        ["test_file", "test_id", "train_id", "found_as", "when", "test_reference"],
        (
            [sets[seen.set].name, seen.test.id, seen.train.id, seen.role, when, seen.reference]
            for when, found in (("before", before), ("after", after))
            for seen in found
        ),
    )
    rows = [_sizes(name, "train", train, outcome.train) | {"deleted": len(outcome.deleted)}]
    for number, (one, kept) in enumerate(zip(sets, outcome.kept, strict=True)):
        pairs = [pair for pair in outcome.pairs if pair.set == number]
        leaked = {pair.test.source for pair in pairs}
        rows.append(
            _sizes(one.name, "move" if one.movable else "frozen", one.records, kept)
            | {
                "leaked": sum(record.source in leaked for record in one.records),
                "pairs": len(pairs),
                "identical": sum(map(_is_identical, pairs)),
                "sources_as_references": len({pair.test.source for pair in pairs if pair.found_as == "reference"}),
                "references_seen_before": sum(seen.set == number for seen in before),
                "references_seen_after": sum(seen.set == number for seen in after),
            }
        )
    return rows


def write_corpora(sets: Sequence[HeldOut], outcome: Outcome, folder: Path) -> None:
    """Frozen sets don't change, and are not written."""
    moved = (kept for one, kept in zip(sets, outcome.kept, strict=True) if one.movable)
    files = {"train": outcome.train, "removed": outcome.deleted}
    files |= {f"test{number}": kept for number, kept in enumerate(moved, 1)}
    for stem, records in files.items():
        write_lines(folder / f"{stem}.jsonl", map(Record.to_json, records))
