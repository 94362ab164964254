"""Deciding how many errors a sentence gets, and where."""

import logging
import sys
from collections.abc import Sequence
from itertools import accumulate, cycle, islice
from math import log
from random import Random
from statistics import fmean

from ...errors import InputError
from ...text.distance import alike, edit_rate
from ...text.english import mostly_tokenized
from ...text.language import is_chinese
from ..records import Record
from .changes import CONFUSED, EXTRA, KINDS, MISSING, SWAPPED, Change, Rule, Units
from .corpus_edits import CorpusEdits, Site
from .english import ENGLISH_RULES
from .scripts import in_script_of
from .sentence import Sentence

logger = logging.getLogger(__name__)

SAMPLE_LINES = 5000
MAX_CORPUS_RECORDS = 200_000
DEFAULT_RATE = 0.1
RULE_MIX = {MISSING: 0.25, EXTRA: 0.2, SWAPPED: 0.08, CONFUSED: 0.47}  # shares of the errors, without a corpus
UNCHANGED_SHARE = 0.1  # of the sentences, without a corpus
_TRIAL_LINES = 2000
_ATTEMPTS = 30  # positions at which a rule is tried


def _round_at_random(number: float, rng: Random) -> int:
    """Up or down, so that the mean is `number`."""
    return int(number + rng.random())


def _as_units(record: Record) -> tuple[Units, list[Units]]:
    """The source and its corrections, without those that are really other sentences."""
    texts = [record.source, *(target for target in record.targets if alike(record.source, target))]
    # Interned, or each character of the corpus would be an object of its own.
    source, *corrections = (tuple(map(sys.intern, Sentence(text).units)) for text in texts)
    return source, corrections


def _check_language(chinese: bool, sample: Sequence[str], like: Sequence[Record] | None) -> None:
    """Raises InputError if the clean text is in a language without rules, or the corpus to imitate is in another."""
    letters = [character for character in "".join(sample) if character.isalpha()]
    ascii_letters = [letter for letter in letters if letter.isascii()]
    if not chinese and len(ascii_letters) <= len(letters) / 2:
        raise InputError("the clean text is neither English nor Chinese")
    if like is not None and is_chinese(record.source for record in like) != chinese:
        raise InputError("the corpus and the clean text are in different languages")


class _Changes(list[Change]):
    """A sentence's changes. No two touch, so that none hides or undoes another."""

    def __init__(self, units: Units) -> None:
        self._units = units
        self._taken: set[int] = set()

    def add(self, change: Change | None) -> bool:
        """Whether it was added."""
        if change is None or change.wrong == self._units[change.start : change.end]:
            return False
        edges = range(change.start, change.end + 1)
        leaves_nothing = not change.wrong and change.end - change.start == len(self._units)
        if leaves_nothing or not self._taken.isdisjoint(edges):
            return False
        self._taken.update(edges)
        self.append(change)
        return True

    def add_by_rule(self, rule: Rule, rng: Random) -> None:
        for _ in range(_ATTEMPTS):
            if self.add(rule(self._units, int(rng.random() * len(self._units)), rng)):
                return

    def add_at_sites(self, sites: list[Site], count: int, rng: Random) -> None:
        """Draws `count` of the sites without replacement, weighted by the odds of their rates."""

        def rank(site: Site) -> float:
            """An exponential draw over the odds. A rate of 1 comes first."""
            return -log(1 - rng.random()) * (1 / site[1].rate - 1)

        for start, pattern in sorted(sites, key=rank):
            if self.add(pattern.draw(rng).shifted(start)):
                count -= 1
            if count == 0:
                return


class Noiser:
    """Call it with a clean line to get the line with errors. The same arguments and calls give the same results.

    `sample` is some of the clean text. With `like`, the errors are those of these records, at their own rates.
    `rate` is the mean edit rate to aim at; by default that of `like`, or DEFAULT_RATE.
    """

    def __init__(
        self,
        sample: Sequence[str],
        like: Sequence[Record] | None = None,
        rate: float | None = None,
        seed: int = 1,
        language: str = "auto",
    ) -> None:
        sample = [line for line in sample if Sentence(line).units]
        if not sample:
            raise InputError("no sentences")
        self.chinese = is_chinese(sample, language)
        if language == "auto":
            _check_language(self.chinese, sample, like)
        self._tokenized = not self.chinese and mostly_tokenized(sample)
        self._rules = ENGLISH_RULES
        if self.chinese:
            from .chinese import ChineseRules  # its dictionaries take a second to load

            self._rules = ChineseRules(sample).by_kind()
        self._rng = Random(f"seed {seed}")
        self._scale = 1.0

        if like is None:
            self._corpus = None
            rate = DEFAULT_RATE if rate is None else rate
            rule_rates = [RULE_MIX[kind] * DEFAULT_RATE for kind in KINDS]
        else:
            self._corpus = self._learn(like, sample)
            sample_units = [Sentence(line).units for line in sample]
            shortfall = self._corpus.shortfall(sample_units)
            rule_rates = [shortfall[kind] / self._mean_size(self._rules[kind], sample_units) for kind in KINDS]
        self._cumulative_rule_rates = list(accumulate(rule_rates))  # errors for each unit
        if rate is not None:
            self._calibrate(rate, sample)

    def _learn(self, like: Sequence[Record], sample: Sequence[str]) -> CorpusEdits:
        if len(like) > MAX_CORPUS_RECORDS:
            logger.info(f"learning edits from {MAX_CORPUS_RECORDS:,} of the corpus's {len(like):,} records")
            like = self._rng.sample(like, MAX_CORPUS_RECORDS)
        if self.chinese:
            like = in_script_of(sample, like)
        corpus = CorpusEdits([_as_units(record) for record in like])
        if not corpus:
            raise InputError("the corpus has no edits to imitate; it needs sources with their corrections")
        return corpus

    def _mean_size(self, rule: Rule, sample: Sequence[Units]) -> float:
        sizes = []
        for units in islice(cycle(sample), _TRIAL_LINES // 4):
            changes = _Changes(units)
            changes.add_by_rule(rule, self._rng)
            sizes += [change.size(units) for change in changes]
        return fmean(sizes or [1])

    def _calibrate(self, rate: float, sample: Sequence[str]) -> None:
        """Scales all rates until a trial has the edit rate. Errors vary in size, and compete for places."""
        lines = list(islice(cycle(sample[:: 1 + len(sample) // _TRIAL_LINES]), _TRIAL_LINES))
        for _ in range(3):
            measured = fmean(edit_rate(self(line), line, self.chinese) for line in lines)
            if measured == 0:
                return
            self._scale *= rate / measured

    def _proneness(self, units: Units) -> float:
        if self._corpus is not None:
            return self._corpus.proneness(units, self._rng)
        if self._rng.random() < UNCHANGED_SHARE:
            return 0.0
        return self._rng.triangular(0, 2.5, 0.5)

    def __call__(self, line: str) -> str:
        sentence, rng = Sentence(line, self._tokenized), self._rng
        units = sentence.units
        proneness = self._proneness(units)
        if proneness == 0:
            return line
        sites = [] if self._corpus is None else list(self._corpus.sites(units))
        from_corpus = sum([pattern.rate for _, pattern in sites])
        expected = from_corpus + self._cumulative_rule_rates[-1] * len(units)
        if expected == 0:
            return line

        # A sentence that is not left alone has at least one error, unless the rates were scaled down.
        count = min(len(units), _round_at_random(self._scale * max(1, proneness * expected), rng))
        corpus_count = _round_at_random(count * from_corpus / expected, rng)
        changes = _Changes(units)
        if corpus_count:
            changes.add_at_sites(sites, corpus_count, rng)
        for _ in range(count - corpus_count):
            kind = rng.choices(KINDS, cum_weights=self._cumulative_rule_rates)[0]
            changes.add_by_rule(self._rules[kind], rng)
        return sentence.rewrite(changes, self.chinese)
