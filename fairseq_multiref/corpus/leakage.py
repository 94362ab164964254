"""Finding test sentences that leak into training, and the two remedies of Liu et al. 2024.

A test record that matches a training record is either moved into training, or the training record is deleted.
`matching` says what a match is. "Test" stands for any held-out set, a dev set too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..errors import InputError
from .cleaning import merge
from .cognates import THRESHOLD
from .matching import Match, TrainingIndex
from .progress import progress
from .records import Record

MAX_PAIRS = 1_000_000

Remedy = Literal["move", "delete"]


@dataclass
class HeldOut:
    """A dev or test set. If it is `movable`, it gives up its leaked sentences to training; otherwise it is frozen."""

    name: str
    records: list[Record]
    movable: bool = False


class Leak(NamedTuple):
    """A test record and a training record that match.

    Attributes:
        set_index: the position of the test record's set among the held-out sets.
        test: the test record.
        match: the best of the two records' matches, which names the training record.
        remedy: "move" if the test record goes into training, or "delete" if the training record is deleted.
    """

    set_index: int
    test: Record
    match: Match
    remedy: Remedy


@dataclass
class Outcome:
    """The corpora after both remedies.

    Attributes:
        train: the new training set.
        kept: what is left of each held-out set.
        deleted: the records that training lost.
        leaks: every pair of matching records.
    """

    train: list[Record]
    kept: list[list[Record]] = field(default_factory=list)
    deleted: list[Record] = field(default_factory=list)
    leaks: list[Leak] = field(default_factory=list)


def _strength(match: Match) -> tuple[bool, float]:
    """Orders matches: that of a short sentence is the weakest, and then BLEU decides."""
    return not match.short, round(match.bleu, 6)


class _BestMatches:
    """Each test source's best match with each training source, for a training set that grows."""

    def __init__(self, test_sources: Iterable[str], chinese: bool, threshold: float, whole_records: bool) -> None:
        self._best: dict[str, dict[str, Match]] = {source: {} for source in test_sources}
        self._chinese = chinese
        self._threshold = threshold
        self._whole_records = whole_records
        self._pair_count = 0

    def add_training(self, train: Sequence[Record]) -> None:
        """Searches these further training records for every test source."""
        index = TrainingIndex(train, self._best, self._chinese, self._threshold, self._whole_records)
        for test_source, best in progress(self._best.items(), "searching"):
            for match in index.matches(test_source):
                earlier = best.get(match.train.source)
                if earlier is None:
                    self._pair_count += 1
                if earlier is None or _strength(match) > _strength(earlier):
                    best[match.train.source] = match
            if self._pair_count > MAX_PAIRS:
                raise InputError(f"over the limit of {MAX_PAIRS:,} cognate pairs; split the sets, or raise --threshold")

    def must_move(self, test: Record) -> bool:
        """A test record is not given up for a short sentence alone. Training loses that sentence instead."""
        return any(not match.short for match in self._best[test.source].values())

    def leaks(self, set_index: int, tests: Sequence[Record], remedy: Remedy) -> list[Leak]:
        """The leaks of these test records into the training records added so far."""
        leaks = []
        for test in merge(tests):
            leaks += [Leak(set_index, test, match, remedy) for match in self._best[test.source].values()]
        return leaks


def remove_leakage(
    train: Sequence[Record],
    sets: Sequence[HeldOut],
    chinese: bool,
    threshold: float = THRESHOLD,
    whole_records: bool = False,
) -> Outcome:
    """Each movable set in turn gives up its leaked records. Then training loses whatever matches what remains.

    Args:
        train: the training set. Its equal sources are merged first.
        sets: the dev and test sets.
        chinese: whether to compare characters, and not words.
        threshold: the BLEU score from which two sentences are cognate.
        whole_records: whether to compare only whole sources, as the paper does.
    """
    outcome = Outcome(merge(train))
    test_sources = [record.source for held_out in sets for record in held_out.records]
    matches = _BestMatches(test_sources, chinese, threshold, whole_records)
    matches.add_training(outcome.train)

    for set_index, held_out in enumerate(sets):
        moved: list[Record] = []
        kept: list[Record] = []
        for record in held_out.records:
            if held_out.movable and matches.must_move(record):
                moved.append(record)
            else:
                kept.append(record)
        outcome.kept.append(kept)
        if moved:
            outcome.leaks += matches.leaks(set_index, moved, "move")
            outcome.train = merge([*outcome.train, *moved])
            matches.add_training(merge(moved))

    for set_index, kept in enumerate(outcome.kept):
        outcome.leaks += matches.leaks(set_index, kept, "delete")
    deleted_sources = {leak.match.train.source for leak in outcome.leaks if leak.remedy == "delete"}
    outcome.deleted = [record for record in outcome.train if record.source in deleted_sources]
    outcome.train = [record for record in outcome.train if record.source not in deleted_sources]
    return outcome


def count_leaked(train: Sequence[Record], sets: Sequence[Sequence[Record]], chinese: bool) -> list[int]:
    """How many records of each set leak into training. Quicker than listing the pairs, and without their limit."""
    test_sources = [record.source for records in sets for record in records]
    index = TrainingIndex(train, test_sources, chinese)
    counts = []
    for records in sets:
        leaked = [test for test in progress(records, "searching") if any(index.matches(test.source))]
        counts.append(len(leaked))
    return counts
