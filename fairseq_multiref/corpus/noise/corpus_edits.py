"""The errors of a real corpus, each with its rate: how often it was made where its corrected side occurred."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from statistics import fmean

from .changes import KINDS, Change, Units, find_changes

MAX_EDIT_UNITS = 8  # a longer edit is a rewrite, which fits no other sentence


@dataclass(slots=True)
class Pattern:
    """A run of clean units, as a node of a trie. `changes` count their positions from the run's start."""

    units: Units = ()
    longer: dict[str, "Pattern"] = field(default_factory=dict)
    changes: Counter[Change] = field(default_factory=Counter)
    occurrences: int = 0
    rate: float = 0.0  # of all its changes together
    _choices: tuple[list[Change], list[int]] | None = None

    def draw(self, rng: Random) -> Change:
        if self._choices is None:
            self._choices = list(self.changes), list(accumulate(self.changes.values()))
        return rng.choices(self._choices[0], cum_weights=self._choices[1])[0]


Site = tuple[int, Pattern]  # a pattern, and where it starts in a sentence


@dataclass(frozen=True, slots=True)
class _Pair:
    source: int  # the same for all references of one source
    clean: Units
    changes: list[Change]


def _insertion_contexts(clean: Units, change: Change) -> list[tuple[Units, Change]]:
    """An insertion as a change to the unit before it, and as a change to the unit after it."""
    starts = [start for start in (change.start - 1, change.start) if 0 <= start < len(clean)]
    return [(clean[start : start + 1], change.shifted(-start)) for start in starts]


def _length_class(units: Units) -> int:
    return len(units).bit_length()


class CorpusEdits:
    def __init__(self, records: Sequence[tuple[Units, Sequence[Units]]]) -> None:
        """`records` hold a source and its corrections, none of them empty."""
        pairs = [
            _Pair(number, clean, find_changes(clean, source))
            for number, (source, corrections) in enumerate(records)
            for clean in corrections
        ]
        self._root = Pattern()
        self._patterns: list[Pattern] = []
        # Both are in units changed for each unit of clean text.
        self._rates = dict.fromkeys(KINDS, 0.0)
        self._rare_rates = dict.fromkeys(KINDS, 0.0)
        self._count_edits(pairs)
        for pair in pairs:
            for _, pattern in self.sites(pair.clean):
                pattern.occurrences += 1
        for pattern in self._patterns:
            pattern.rate = pattern.changes.total() / pattern.occurrences
        self._proneness = self._measure_proneness(pairs)

    def _count_edits(self, pairs: Sequence[_Pair]) -> None:
        insertions = Counter(
            context
            for pair in pairs
            for change in pair.changes
            if change.start == change.end
            for context in _insertion_contexts(pair.clean, change)
        )
        total_units = sum(len(pair.clean) for pair in pairs)
        counts: Counter[tuple[Units, Change]] = Counter()
        sources = defaultdict(set)
        for pair in pairs:
            for change in pair.changes:
                if change.start == change.end:  # tied to the neighbour that it is more often seen with
                    edit = max(_insertion_contexts(pair.clean, change), key=insertions.__getitem__)
                else:
                    edit = pair.clean[change.start : change.end], change.shifted(-change.start)
                counts[edit] += 1
                sources[edit].add(pair.source)

        for (units, change), count in counts.items():
            kind, rate = change.kind(units), count * change.size(units) / total_units
            is_rewrite = max(len(units), len(change.wrong)) > MAX_EDIT_UNITS
            self._rates[kind] += rate
            if is_rewrite or len(sources[units, change]) == 1:
                self._rare_rates[kind] += rate
            if not is_rewrite:
                self._pattern(units).changes[change] = count

    def _pattern(self, units: Units) -> Pattern:
        pattern = self._root
        for unit in units:
            if unit not in pattern.longer:
                pattern.longer[unit] = Pattern((*pattern.units, unit))
            pattern = pattern.longer[unit]
        if not pattern.changes:
            self._patterns.append(pattern)
        return pattern

    def _measure_proneness(self, pairs: Sequence[_Pair]) -> dict[int, list[float]]:
        """By length, each pair's number of edits over the number that the rates expect, scaled to a mean of 1."""
        ratios = defaultdict(list)
        for pair in pairs:
            expected = sum(pattern.rate for _, pattern in self.sites(pair.clean))
            if expected:
                ratios[_length_class(pair.clean)].append(len(pair.changes) / expected)
        for values in ratios.values():
            mean = fmean(values) or 1.0
            values[:] = [value / mean for value in values]
        return dict(ratios)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def sites(self, units: Units) -> Iterator[Site]:
        """Each place in a sentence where an edit of the corpus fits."""
        last = len(units)
        for start, pattern in enumerate(map(self._root.longer.get, units)):
            end = start + 1
            while pattern is not None:
                if pattern.changes:
                    yield start, pattern
                pattern = pattern.longer.get(units[end]) if end < last else None
                end += 1

    def proneness(self, units: Units, rng: Random) -> float:
        """How many times the expected errors a sentence gets: as many as a real pair of about its length had.

        Errors cluster. Drawn one by one, they would leave the wrong share of sentences unchanged.
        """
        length = _length_class(units)
        if length not in self._proneness:
            length = min(self._proneness, key=lambda known: abs(known - length))
        return rng.choice(self._proneness[length])

    def shortfall(self, sample: Sequence[Units]) -> dict[str, float]:
        """By kind, the units changed per unit that the corpus has beyond what its edits can make in this text.

        Edits that were seen once seldom fit another text, and stand for others that were never seen (Good-Turing).
        Their share is the most that is made up for: a corpus that repeats all its edits has no others.
        """
        occurrences = Counter(pattern.units for units in sample for _, pattern in self.sites(units))
        total_units = sum(map(len, sample))
        expected = dict.fromkeys(KINDS, 0.0)
        for pattern in self._patterns:
            if pattern.units in occurrences:
                weight = occurrences[pattern.units] / pattern.occurrences / total_units
                for change, count in pattern.changes.items():
                    expected[change.kind(pattern.units)] += weight * count * change.size(pattern.units)
        return {kind: min(max(0.0, self._rates[kind] - expected[kind]), self._rare_rates[kind]) for kind in KINDS}
