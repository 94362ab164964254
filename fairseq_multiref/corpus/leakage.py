"""Finding test sentences that leak into training, and the two remedies of Liu et al. 2024."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from .cleaning import merge
from .cognates import THRESHOLD, CognateIndex, compared_form
from .progress import progress
from .records import Record
from .text import is_chinese

MOST_PAIRS = 1_000_000


@dataclass
class HeldOut:
    """A dev or test set. If it is `movable`, it gives up its leaked sentences to training; otherwise it is frozen."""

    name: str
    records: list[Record]
    movable: bool = False


class Pair(NamedTuple):
    """`remedy` is "move" if the test sentence goes into training, or "delete" if the training sentence goes."""

    set: int
    test: Record
    train: Record
    bleu: float
    remedy: str


class SeenReference(NamedTuple):
    """A test reference that training holds, in the `role` of a source or a reference."""

    set: int
    test: Record
    reference: str
    train: Record
    role: str


@dataclass
class Outcome:
    """`kept` has what is left of each held-out set, and a pair's `set` is a position in it."""

    train: list[Record]
    kept: list[list[Record]] = field(default_factory=list)
    deleted: list[Record] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)


def _sources(records: Iterable[Record]) -> Iterator[str]:
    return (record.source for record in records)


class _Matches(dict[str, list[tuple[Record, float]]]):
    """Each held-out source's cognates in a training set that grows."""

    def __init__(self, sets: Sequence[HeldOut], chinese: bool, threshold: float) -> None:
        super().__init__({record.source: [] for one in sets for record in one.records})
        self._chinese, self._threshold, self._count = chinese, threshold, 0

    def add(self, train: Sequence[Record]) -> None:
        records = {record.source: record for record in train}
        index = CognateIndex(records, self, self._chinese, self._threshold)
        for source, found in progress(self.items(), "searching"):
            found += (new := [(records[text], bleu) for text, bleu in index.cognates(source)])
            self._count += len(new)
            if self._count > MOST_PAIRS:
                raise InputError(
                    f"over the limit of {MOST_PAIRS:,} cognate pairs; split the sets, or raise --threshold"
                )

    def pairs(self, number: int, records: Sequence[Record], remedy: str) -> list[Pair]:
        return [Pair(number, test, train, bleu, remedy) for test in merge(records) for train, bleu in self[test.source]]


def remove_leakage(train: Sequence[Record], sets: Sequence[HeldOut], threshold: float = THRESHOLD) -> Outcome:
    """Each movable set in turn gives up its cognates. Then training loses whatever is cognate with what remains."""
    outcome = Outcome(merge(train))
    matches = _Matches(sets, is_chinese(_sources(train)), threshold)
    matches.add(outcome.train)
    for number, one in enumerate(sets):
        moved = [record for record in one.records if one.movable and matches[record.source]]
        outcome.kept.append([record for record in one.records if not (one.movable and matches[record.source])])
        if moved:
            outcome.pairs += matches.pairs(number, moved, "move")
            known, outcome.train = len(outcome.train), merge([*outcome.train, *moved])
            matches.add(outcome.train[known:])
    for number, kept in enumerate(outcome.kept):
        outcome.pairs += matches.pairs(number, kept, "delete")
    leaked = {pair.train.source for pair in outcome.pairs if pair.remedy == "delete"}
    outcome.deleted = [record for record in outcome.train if record.source in leaked]
    outcome.train = [record for record in outcome.train if record.source not in leaked]
    return outcome


def count_leaked(train: Sequence[Record], sets: Sequence[Sequence[Record]]) -> list[int]:
    """How many records of each set have a cognate. Quicker than listing the pairs, and without their limit."""
    tests = (record.source for records in sets for record in records)
    index = CognateIndex(_sources(train), tests, is_chinese(_sources(train)))
    return [sum(any(index.cognates(one.source)) for one in progress(records, "searching")) for records in sets]


def seen_references(train: Sequence[Record], sets: Sequence[Sequence[Record]], chinese: bool) -> list[SeenReference]:
    """The sets' distinct references that equal a training text, as BLEU sees both, each with the first such text."""
    wanted = [
        (number, record, text, compared_form(text, chinese))
        for number, records in enumerate(sets)
        for record in merge(records)
        for text in dict.fromkeys(record.targets)
    ]
    places: dict[str, tuple[Record, str] | None] = dict.fromkeys(form for *_, form in wanted)
    for record in progress(train if wanted else (), "references"):
        for text in (record.source, *record.targets):
            if places.get(form := compared_form(text, chinese), ()) is None:
                places[form] = record, "source" if text == record.source else "reference"
    return [SeenReference(at, test, text, *place) for at, test, text, form in wanted if (place := places[form])]
