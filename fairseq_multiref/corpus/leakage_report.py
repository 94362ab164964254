"""The files and the before-and-after figures of a search for leakage."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from unicodedata import normalize

from ..files import write_lines
from .cleaning import count_references
from .leakage import HeldOut, Leak, Outcome
from .records import Record
from .seen_references import SeenReference, holding_references, seen_references
from .sheets import write_sheet

OWN_FILES = ["pairs.tsv", "references.tsv", "train.jsonl", "removed.jsonl", "test[0-9]*.jsonl"]
_PAIR_COLUMNS = [
    *["test_file", "test_id", "train_id", "bleu", "identical", "remedy"],
    *["test_source", "train_source", "found_as", "test_text", "train_text"],
]
_REFERENCE_COLUMNS = ["test_file", "test_id", "train_id", "found_as", "when", "test_reference"]


@dataclass(frozen=True)
class Sizes:
    """A corpus's size before and after the remedies. Its `role` is "train", "move" or "frozen"."""

    corpus: str
    role: str
    sources_before: int
    sources_after: int
    references_before: int
    references_after: int


@dataclass(frozen=True)
class TrainingFigures(Sizes):
    deleted: int


@dataclass(frozen=True)
class HeldOutFigures(Sizes):
    """docs/leakage.md defines these figures."""

    leaked: int
    pairs: int
    identical: int
    sources_as_references: int
    references_seen_before: int
    references_seen_after: int


def _sizes(name: str, role: str, before: Sequence[Record], after: Sequence[Record]) -> Sizes:
    return Sizes(name, role, len(before), len(after), count_references(before), count_references(after))


def _is_identical(leak: Leak) -> bool:
    return normalize("NFC", leak.test.source) == normalize("NFC", leak.match.train.source)


def _pair_row(leak: Leak, test_file: str) -> list[object]:
    match = leak.match
    return [
        test_file,
        leak.test.id,
        match.train.id,
        f"{match.bleu:.6f}",
        int(_is_identical(leak)),
        leak.remedy,
        leak.test.source,
        match.train.source,
        match.found_as,
        match.test_text,
        match.train_text,
    ]


def _seen_before_and_after(
    train: Sequence[Record], sets: Sequence[HeldOut], outcome: Outcome, chinese: bool
) -> tuple[list[SeenReference], list[SeenReference]]:
    """The test references that training holds before the remedies, and those that it holds after them."""
    tests = [held_out.records for held_out in sets]
    holders = holding_references(train, tests, chinese)
    # Only those records and the moved ones can hold a reference afterwards, which saves a second pass over training.
    sources = {record.source for record in holders}
    sources.update(leak.test.source for leak in outcome.leaks if leak.remedy == "move")
    holders_after = [record for record in outcome.train if record.source in sources]
    return seen_references(holders, tests, chinese), seen_references(holders_after, outcome.kept, chinese)


def write_report(
    train_name: str, train: Sequence[Record], sets: Sequence[HeldOut], outcome: Outcome, chinese: bool, folder: Path
) -> tuple[TrainingFigures, list[HeldOutFigures]]:
    """Writes pairs.tsv and references.tsv into `folder`. Returns the figures of training, and of each held-out set.

    `train`, `sets` and `chinese` are what `remove_leakage` was given, and `outcome` is what it returned.
    """
    pair_rows = (_pair_row(leak, sets[leak.set_index].name) for leak in outcome.leaks)
    write_sheet(folder / "pairs.tsv", _PAIR_COLUMNS, pair_rows)

    seen_before, seen_after = _seen_before_and_after(train, sets, outcome, chinese)
    reference_rows = []
    for when, found in ("before", seen_before), ("after", seen_after):
        for seen in found:
            test_file = sets[seen.set_index].name
            reference_rows.append([test_file, seen.test.id, seen.train.id, seen.found_as, when, seen.reference])
    write_sheet(folder / "references.tsv", _REFERENCE_COLUMNS, reference_rows)

    held_out_figures = []
    for set_index, (held_out, kept) in enumerate(zip(sets, outcome.kept, strict=True)):
        leaks = [leak for leak in outcome.leaks if leak.set_index == set_index]
        leaked_sources = {leak.test.source for leak in leaks}
        sizes = _sizes(held_out.name, "move" if held_out.movable else "frozen", held_out.records, kept)
        held_out_figures.append(
            HeldOutFigures(
                **asdict(sizes),
                leaked=sum(record.source in leaked_sources for record in held_out.records),
                pairs=len(leaks),
                identical=sum(map(_is_identical, leaks)),
                sources_as_references=len({leak.test.source for leak in leaks if leak.match.found_as == "reference"}),
                references_seen_before=sum(seen.set_index == set_index for seen in seen_before),
                references_seen_after=sum(seen.set_index == set_index for seen in seen_after),
            )
        )
    sizes = _sizes(train_name, "train", train, outcome.train)
    return TrainingFigures(**asdict(sizes), deleted=len(outcome.deleted)), held_out_figures


def write_corpora(sets: Sequence[HeldOut], outcome: Outcome, folder: Path) -> None:
    """Writes the new training set, the records that it lost, and what is left of each movable set, into `folder`."""
    write_lines(folder / "train.jsonl", map(Record.to_json, outcome.train))
    write_lines(folder / "removed.jsonl", map(Record.to_json, outcome.deleted))
    remainders = [kept for held_out, kept in zip(sets, outcome.kept, strict=True) if held_out.movable]
    for number, kept in enumerate(remainders, 1):
        write_lines(folder / f"test{number}.jsonl", map(Record.to_json, kept))
