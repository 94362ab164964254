"""Finding test sentences that leak into training, and the two remedies of Liu et al. 2024."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from ..text.language import is_chinese
from .cleaning import merge
from .cognates import THRESHOLD, compared_form
from .matching import Match, TrainingIndex
from .progress import progress
from .records import Record

MAX_PAIRS = 1_000_000


@dataclass
class HeldOut:
    """A dev or test set. If it is `movable`, it gives up its leaked sentences to training; otherwise it is frozen."""

    name: str
    records: list[Record]
    movable: bool = False


class Pair(NamedTuple):
    """`remedy` is "move" if the test sentence goes into training, or "delete" if the training sentence goes.

    The other fields are those of the two records' best `Match`.
    """

    set: int
    test: Record
    train: Record
    bleu: float
    remedy: str
    found_as: str
    test_text: str
    train_text: str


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


def _strength(match: Match) -> tuple[bool, float]:
    return not match.short, round(match.bleu, 6)


class _Matches(dict[str, dict[str, Match]]):
    """For each held-out source, its best match with each source of a training set that grows."""

    def __init__(self, sets: Sequence[HeldOut], chinese: bool, threshold: float, whole_records: bool) -> None:
        super().__init__({record.source: {} for held_out in sets for record in held_out.records})
        self._chinese, self._threshold, self._whole_records = chinese, threshold, whole_records
        self._count = 0

    def add(self, train: Sequence[Record]) -> None:
        index = TrainingIndex(train, self, self._chinese, self._threshold, self._whole_records)
        for source, best in progress(self.items(), "searching"):
            for match in index.matches(source):
                known = best.get(match.train.source)
                if known is None:
                    self._count += 1
                if known is None or _strength(match) > _strength(known):
                    best[match.train.source] = match
            if self._count > MAX_PAIRS:
                raise InputError(f"over the limit of {MAX_PAIRS:,} cognate pairs; split the sets, or raise --threshold")

    def must_move(self, record: Record) -> bool:
        """A test record is not given up for a short sentence alone. Training loses that sentence instead."""
        return any(not match.short for match in self[record.source].values())

    def pairs(self, number: int, records: Sequence[Record], remedy: str) -> list[Pair]:
        return [
            Pair(number, test, match.train, match.bleu, remedy, match.found_as, match.test_text, match.train_text)
            for test in merge(records)
            for match in self[test.source].values()
        ]


def remove_leakage(
    train: Sequence[Record], sets: Sequence[HeldOut], threshold: float = THRESHOLD, whole_records: bool = False
) -> Outcome:
    """Each movable set in turn gives up its leaked records. Then training loses whatever matches what remains.

    With `whole_records`, only whole sources are compared, as in the paper.
    """
    outcome = Outcome(merge(train))
    matches = _Matches(sets, is_chinese(_sources(train)), threshold, whole_records)
    matches.add(outcome.train)
    for number, held_out in enumerate(sets):
        moved: list[Record] = []
        kept: list[Record] = []
        for record in held_out.records:
            if held_out.movable and matches.must_move(record):
                moved.append(record)
            else:
                kept.append(record)
        outcome.kept.append(kept)
        if moved:
            outcome.pairs += matches.pairs(number, moved, "move")
            outcome.train = merge([*outcome.train, *moved])
            matches.add(merge(moved))
    for number, kept in enumerate(outcome.kept):
        outcome.pairs += matches.pairs(number, kept, "delete")
    leaked = {pair.train.source for pair in outcome.pairs if pair.remedy == "delete"}
    outcome.deleted = [record for record in outcome.train if record.source in leaked]
    outcome.train = [record for record in outcome.train if record.source not in leaked]
    return outcome


def count_leaked(train: Sequence[Record], sets: Sequence[Sequence[Record]]) -> list[int]:
    """How many records of each set leak into training. Quicker than listing the pairs, and without their limit."""
    tests = (record.source for records in sets for record in records)
    index = TrainingIndex(train, tests, is_chinese(_sources(train)))
    return [sum(any(index.matches(test.source)) for test in progress(records, "searching")) for records in sets]


def holding_references(train: Sequence[Record], sets: Sequence[Sequence[Record]], chinese: bool) -> list[Record]:
    """The training records with a text that equals one of the sets' references, as BLEU sees both."""
    wanted = {compared_form(text, chinese) for records in sets for record in records for text in record.targets}
    if not wanted:
        return []
    return [
        record
        for record in progress(train, "references")
        if any(compared_form(text, chinese) in wanted for text in (record.source, *record.targets))
    ]


def seen_references(train: Sequence[Record], sets: Sequence[Sequence[Record]], chinese: bool) -> list[SeenReference]:
    """The sets' distinct references that equal a training text, as BLEU sees both, each with the first such text."""
    wanted = [
        (number, record, text, compared_form(text, chinese))
        for number, records in enumerate(sets)
        for record in merge(records)
        for text in dict.fromkeys(record.targets)
    ]
    places: dict[str, tuple[Record, str] | None] = dict.fromkeys(form for *_, form in wanted)
    for record in train:
        for text in (record.source, *record.targets):
            form = compared_form(text, chinese)
            if form in places and places[form] is None:
                places[form] = record, "source" if text == record.source else "reference"
    return [SeenReference(at, test, text, *place) for at, test, text, form in wanted if (place := places[form])]
