"""The errors of a real corpus, each with its rate: how often it was made where its corrected side occurred."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from statistics import fmean

from ...text.edits import Edit
from .unit_edits import KINDS, Units, error_kind, error_size, find_errors, wrong_units

MAX_EDIT_UNITS = 8  # a longer edit is a rewrite, which fits no other sentence


@dataclass(slots=True)
class Pattern:
    """A run of clean units, with the errors that the corpus makes in it. Patterns are the nodes of a trie.

    Attributes:
        units: the run.
        children: the runs that are one unit longer, by that unit.
        edits: how often each error was made. Their offsets count from the start of the run.
        occurrences: how often the run occurs in the corpus's corrections.
        rate: all its errors, over its occurrences.
    """

    units: Units = ()
    children: dict[str, Pattern] = field(default_factory=dict)
    edits: Counter[Edit] = field(default_factory=Counter)
    occurrences: int = 0
    rate: float = 0.0
    _choices: tuple[list[Edit], list[int]] | None = None

    def draw(self, rng: Random) -> Edit:
        """One of its errors at random, in proportion to their counts."""
        if self._choices is None:
            self._choices = list(self.edits), list(accumulate(self.edits.values()))
        edits, cumulative_counts = self._choices
        return rng.choices(edits, cum_weights=cumulative_counts)[0]


Site = tuple[int, Pattern]  # a position in a sentence, and a pattern that starts there
_EditInRun = tuple[Units, Edit]  # clean units, and an edit whose offsets count from their start


@dataclass(frozen=True, slots=True)
class _Pair:
    """A correction, and the edits that turn it into its source."""

    source_index: int
    clean: Units
    edits: list[Edit]


def _insertion_contexts(clean: Units, edit: Edit) -> list[_EditInRun]:
    """An insertion as an edit to the unit before it, and as an edit to the unit after it."""
    starts = [start for start in (edit.start - 1, edit.start) if 0 <= start < len(clean)]
    return [(clean[start : start + 1], edit.moved(-start)) for start in starts]


def _length_class(units: Units) -> int:
    """Sentences of 4 to 7 units are one class, those of 8 to 15 the next, and so on."""
    return len(units).bit_length()


class CorpusEdits:
    """What is learnt from a corpus. Each of the `records` is a source and its corrections, none of them empty."""

    def __init__(self, records: Sequence[tuple[Units, Sequence[Units]]]) -> None:
        pairs = []
        for source_index, (source, corrections) in enumerate(records):
            pairs += [_Pair(source_index, clean, find_errors(clean, source)) for clean in corrections]
        self._root = Pattern()
        self._patterns: list[Pattern] = []  # those that have edits
        # By kind of error, the units changed for each unit of clean text: by all edits, and by the rare ones.
        self._rates = dict.fromkeys(KINDS, 0.0)
        self._rare_rates = dict.fromkeys(KINDS, 0.0)
        self._count_edits(pairs)
        for pair in pairs:
            for _, pattern in self.sites(pair.clean):
                pattern.occurrences += 1
        for pattern in self._patterns:
            pattern.rate = pattern.edits.total() / pattern.occurrences
        self._error_factors = self._measure_error_factors(pairs)

    def _count_edits(self, pairs: Sequence[_Pair]) -> None:
        """Fills the trie with the pairs' edits, and sums the rates of each kind."""
        insertions: Counter[_EditInRun] = Counter()
        for pair in pairs:
            for edit in pair.edits:
                if edit.start == edit.end:
                    insertions.update(_insertion_contexts(pair.clean, edit))

        counts: Counter[_EditInRun] = Counter()
        sources_with = defaultdict(set)
        for pair in pairs:
            for edit in pair.edits:
                if edit.start == edit.end:  # tied to the neighbour that it is more often seen with
                    edit_in_run = max(_insertion_contexts(pair.clean, edit), key=insertions.__getitem__)
                else:
                    edit_in_run = pair.clean[edit.start : edit.end], edit.moved(-edit.start)
                counts[edit_in_run] += 1
                sources_with[edit_in_run].add(pair.source_index)

        total_units = sum(len(pair.clean) for pair in pairs)
        for (units, edit), count in counts.items():
            kind = error_kind(edit, units)
            rate = count * error_size(edit, units) / total_units
            is_rewrite = max(len(units), len(wrong_units(edit))) > MAX_EDIT_UNITS
            self._rates[kind] += rate
            if is_rewrite or len(sources_with[units, edit]) == 1:
                self._rare_rates[kind] += rate
            if not is_rewrite:
                self._add(units, edit, count)

    def _add(self, units: Units, edit: Edit, count: int) -> None:
        pattern = self._root
        for unit in units:
            if unit not in pattern.children:
                pattern.children[unit] = Pattern((*pattern.units, unit))
            pattern = pattern.children[unit]
        if not pattern.edits:
            self._patterns.append(pattern)
        pattern.edits[edit] = count

    def _measure_error_factors(self, pairs: Sequence[_Pair]) -> dict[int, list[float]]:
        """By length class, each pair's number of edits over the number that the rates expect, scaled to a mean of 1."""
        ratios_by_class = defaultdict(list)
        for pair in pairs:
            expected = sum(pattern.rate for _, pattern in self.sites(pair.clean))
            if expected:
                ratios_by_class[_length_class(pair.clean)].append(len(pair.edits) / expected)
        factors = {}
        for length_class, ratios in ratios_by_class.items():
            mean = fmean(ratios) or 1.0
            factors[length_class] = [ratio / mean for ratio in ratios]
        return factors

    @property
    def is_empty(self) -> bool:
        """Whether the corpus has no edit to imitate."""
        return not self._patterns

    def sites(self, units: Units) -> Iterator[Site]:
        """Each place in a clean sentence where an edit of the corpus fits."""
        length = len(units)
        for start, pattern in enumerate(map(self._root.children.get, units)):
            end = start + 1
            while pattern is not None:
                if pattern.edits:
                    yield start, pattern
                pattern = pattern.children.get(units[end]) if end < length else None
                end += 1

    def error_factor(self, units: Units, rng: Random) -> float:
        """How many times its expected errors a sentence gets: as many as a random real pair of about its length had.

        Errors cluster. Drawn one by one, they would leave the wrong share of sentences unchanged.
        """
        length_class = _length_class(units)
        if length_class not in self._error_factors:
            length_class = min(self._error_factors, key=lambda known: abs(known - length_class))
        return rng.choice(self._error_factors[length_class])

    def shortfall(self, sample: Sequence[Units]) -> dict[str, float]:
        """By kind, how far the corpus's edits fall short of its own edit rate, when they are written into `sample`.

        Edits that were seen once seldom fit another text, and stand for others that were never seen (Good-Turing).
        So the shortfall is at most their share: a corpus that repeats all its edits has no others.
        """
        occurrences = Counter(pattern.units for units in sample for _, pattern in self.sites(units))
        total_units = sum(map(len, sample))
        expected = dict.fromkeys(KINDS, 0.0)
        for pattern in self._patterns:
            if pattern.units in occurrences:
                weight = occurrences[pattern.units] / pattern.occurrences / total_units
                for edit, count in pattern.edits.items():
                    expected[error_kind(edit, pattern.units)] += weight * count * error_size(edit, pattern.units)
        shortfall = {}
        for kind in KINDS:
            lacking = max(0.0, self._rates[kind] - expected[kind])
            shortfall[kind] = min(lacking, self._rare_rates[kind])
        return shortfall
