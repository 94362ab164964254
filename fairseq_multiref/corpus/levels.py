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
from ..text.language import is_chinese
from .records import Record

MAX_LEVELS = 20


def edit_rates(records: Iterable[Record], chinese: bool) -> list[float]:
    """Of each source with each of its distinct references."""
    return [edit_rate(one.source, target, chinese) for one in records for target in dict.fromkeys(one.targets)]


def find_cutoffs(rates: Iterable[float], count: int) -> tuple[float, ...]:
    """The highest rate of each part but the last. Equal rates stay together, and unchanged pairs don't count."""
    if not 2 <= count <= MAX_LEVELS:
        raise InputError(f"--edit-levels must be from 2 to {MAX_LEVELS}")
    tally = sorted(Counter(filter(None, rates)).items())
    if len(tally) < count:
        raise InputError(f"the changed pairs have {len(tally)} different edit rates, too few for {count} levels")
    totals = [0, *accumulate(pairs for _, pairs in tally)]
    cuts = [0]
    for parts in range(count, 1, -1):
        # What a large tie leaves over is shared equally among the remaining parts.
        wanted = totals[cuts[-1]] + (totals[-1] - totals[cuts[-1]]) / parts
        cuts.append(min((abs(totals[at] - wanted), at) for at in range(cuts[-1] + 1, len(tally) - parts + 2))[1])
    return tuple(tally[cut - 1][0] for cut in cuts[1:])


@dataclass(frozen=True)
class Levels:
    """Level 1 holds the rates up to `cutoffs[0]`, unchanged pairs among them. `default` is for decoding."""

    cutoffs: tuple[float, ...]
    chinese: bool
    default: int = 1

    @classmethod
    def of(cls, train: Sequence[Record], count: int, valid: Sequence[Record] = ()) -> Self:
        """The default is the level of the dev set's median pair, or without one the training set's."""
        chinese = is_chinese(record.source for record in train)
        rates = edit_rates(train, chinese)
        levels = cls(find_cutoffs(rates, count), chinese)
        return replace(levels, default=levels.of_rate(median_low(edit_rates(valid, chinese) or rates)))

    @classmethod
    def from_state(cls, state: dict) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return cls(tuple(map(float, state["cutoffs"])), bool(state["chinese"]), int(state["default"]))

    @property
    def numbers(self) -> range:
        return range(1, len(self.cutoffs) + 2)

    @property
    def symbols(self) -> list[str]:
        return [f"<edit_level_{number}>" for number in self.numbers]

    def of_rate(self, rate: float) -> int:
        return 1 + bisect_left(self.cutoffs, rate)

    def of_pair(self, source: str, corrected: str) -> int:
        return self.of_rate(edit_rate(source, corrected, self.chinese))

    def table(self, records: Iterable[Record]) -> list[dict[str, str]]:
        rates = edit_rates(records, self.chinese)
        changed, bounds = Counter(map(self.of_rate, filter(None, rates))), [0, *self.cutoffs, max(rates)]
        return [
            {
                "level": f"{number}" + " (default)" * (number == self.default),
                "edit rate above": f"{bounds[number - 1]:.3f}",
                "up to": f"{max(bounds[number - 1 : number + 1]):.3f}",
                "changed pairs": f"{changed[number]:,}",
                "unchanged": f"{rates.count(0) if number == 1 else 0:,}",
            }
            for number in self.numbers
        ]
