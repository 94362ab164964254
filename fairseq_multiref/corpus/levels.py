"""Edit levels: the training pairs, cut into equal parts by how much each one changes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import median_low
from typing import Self

from ..errors import InputError
from ..text.distance import edit_rate
from .records import Record

MAX_LEVELS = 20


def edit_rates(records: Iterable[Record], chinese: bool) -> list[float]:
    """The edit rate of each source with each of its distinct references."""
    rates = []
    for record in records:
        for target in dict.fromkeys(record.targets):
            rates.append(edit_rate(record.source, target, chinese))
    return rates


def find_cutoffs(rates: Iterable[float], count: int) -> tuple[float, ...]:
    """Cuts the edit rates into `count` parts of about equal size. Returns the highest rate of each part but the last.

    Equal rates stay in one part, and unchanged pairs don't count.
    """
    if not 2 <= count <= MAX_LEVELS:
        raise InputError(f"--edit-levels must be from 2 to {MAX_LEVELS}")
    pairs_with_rate = Counter(rate for rate in rates if rate > 0)
    distinct = sorted(pairs_with_rate)
    if len(distinct) < count:
        raise InputError(f"the changed pairs have {len(distinct)} different edit rates, too few for {count} levels")
    pairs_before = [0, *accumulate(pairs_with_rate[rate] for rate in distinct)]
    cutoffs = []
    start = 0  # the index in `distinct` at which the current part starts
    for parts_left in range(count, 1, -1):
        # Many equal rates can make a part too large, so each part aims at an equal share of what is left.
        goal = pairs_before[start] + (pairs_before[-1] - pairs_before[start]) / parts_left
        last_end = len(distinct) - (parts_left - 1)  # each later part needs a rate of its own
        _, start = min((abs(pairs_before[end] - goal), end) for end in range(start + 1, last_end + 1))
        cutoffs.append(distinct[start - 1])
    return tuple(cutoffs)


@dataclass(frozen=True)
class Levels:
    """A model's edit levels, which are numbered from 1.

    Attributes:
        cutoffs: the highest edit rate of each level but the last. Unchanged pairs are in level 1.
        chinese: whether edit rates count characters, and not words.
        default: the level to decode at, if the user names none.
    """

    cutoffs: tuple[float, ...]
    chinese: bool
    default: int = 1

    @classmethod
    def of(cls, train: Sequence[Record], count: int, valid: Sequence[Record] = (), *, chinese: bool) -> Self:
        """Cuts the pairs of `train` into `count` levels.

        The default level is that of the median pair of the dev set `valid`, or without one, of `train`.
        """
        rates = edit_rates(train, chinese)
        levels = cls(find_cutoffs(rates, count), chinese)
        median_rate = median_low(edit_rates(valid, chinese) or rates)
        return replace(levels, default=levels.of_rate(median_rate))

    @classmethod
    def from_state(cls, state: dict) -> Self:
        """Rebuilds the levels from what `dataclasses.asdict` made of them."""
        return cls(tuple(map(float, state["cutoffs"])), bool(state["chinese"]), int(state["default"]))

    @property
    def numbers(self) -> range:
        """Every level's number."""
        return range(1, len(self.cutoffs) + 2)

    @property
    def symbols(self) -> list[str]:
        """Each level's token in the vocabulary."""
        return [f"<edit_level_{number}>" for number in self.numbers]

    def of_rate(self, rate: float) -> int:
        """The level that holds this edit rate."""
        return 1 + bisect_left(self.cutoffs, rate)

    def of_pair(self, source: str, corrected: str) -> int:
        """The level of a source with this correction."""
        return self.of_rate(edit_rate(source, corrected, self.chinese))

    def table(self, records: Iterable[Record]) -> list[dict[str, str]]:
        """A printable row for each level: its range of edit rates, and how many of the records' pairs it holds."""
        rates = edit_rates(records, self.chinese)
        changed_pairs = Counter(self.of_rate(rate) for rate in rates if rate > 0)
        bounds = [0, *self.cutoffs, max(rates)]
        rows = []
        for number in self.numbers:
            low, high = bounds[number - 1], bounds[number]
            unchanged_pairs = rates.count(0) if number == 1 else 0
            rows.append(
                {
                    "level": f"{number} (default)" if number == self.default else str(number),
                    "edit rate above": f"{low:.3f}",
                    "up to": f"{max(low, high):.3f}",
                    "changed pairs": f"{changed_pairs[number]:,}",
                    "unchanged": f"{unchanged_pairs:,}",
                }
            )
        return rows
