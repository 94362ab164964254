"""Deciding how many errors a sentence gets, and where."""

import logging
import sys
from collections.abc import Sequence
from itertools import accumulate, cycle, islice
from random import Random
from statistics import fmean

from ...errors import InputError
from ...text.distance import alike, edit_rate
from ...text.english import mostly_tokenized
from ...text.language import is_chinese
from ..records import Record
from .corpus_edits import CorpusEdits
from .english import ENGLISH_RULES
from .scripts import in_script_of
from .sentence import CleanSentence
from .sentence_errors import SentenceErrors
from .unit_edits import CONFUSED, EXTRA, KINDS, MISSING, SWAPPED, ErrorRule, Units, error_size

logger = logging.getLogger(__name__)

SAMPLE_LINES = 5000  # enough of the clean text for a Noiser
MAX_CORPUS_RECORDS = 200_000
DEFAULT_RATE = 0.1
RULE_MIX = {MISSING: 0.25, EXTRA: 0.2, SWAPPED: 0.08, CONFUSED: 0.47}  # shares of the errors, without a corpus
UNCHANGED_SHARE = 0.1  # of the sentences, without a corpus
_TRIAL_LINES = 2000  # noised to measure the edit rate


def _round_at_random(number: float, rng: Random) -> int:
    """Up or down, so that the mean is `number`."""
    return int(number + rng.random())


def _as_units(record: Record) -> tuple[Units, list[Units]]:
    """The units of the source, and of each correction that is not really another sentence."""
    texts = [record.source, *(target for target in record.targets if alike(record.source, target))]
    # Interned, or each character of the corpus would be an object of its own.
    source, *corrections = [tuple(map(sys.intern, CleanSentence(text).units)) for text in texts]
    return source, corrections


def _check_language(chinese: bool, sample: Sequence[str], like: Sequence[Record] | None) -> None:
    """Raises InputError if the clean text is in a language without rules, or the corpus to imitate is in another."""
    if not chinese:
        letters = "".join(filter(str.isalpha, "".join(sample)))
        ascii_letters = letters.encode("ascii", errors="ignore")
        if len(ascii_letters) <= len(letters) / 2:
            raise InputError("the clean text is neither English nor Chinese")
    if like is not None and is_chinese(record.source for record in like) != chinese:
        raise InputError("the corpus and the clean text are in different languages")


class Noiser:
    """Writes errors into clean lines: call it with a line. The same arguments and calls give the same results.

    Args:
        sample: some of the clean text, which shows its language, script, spacing and common words.
        like: a corpus whose errors are imitated, at their own rates. Without one, built-in rules make all errors.
        rate: the mean edit rate to aim at. By default it is that of `like`, or else DEFAULT_RATE.
        seed: of the random choices.
        language: "zh", "en", or "auto" to go by the sample. The attribute `chinese` holds the decision.
    """

    def __init__(
        self,
        sample: Sequence[str],
        like: Sequence[Record] | None = None,
        rate: float | None = None,
        seed: int = 1,
        language: str = "auto",
    ) -> None:
        sample = [line for line in sample if CleanSentence(line).units]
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
        self._scale = 1.0  # of the number of errors, to reach `rate`

        # The rules make all the errors, or those that the corpus's own edits leave short. Rates are errors per unit.
        if like is None:
            self._corpus = None
            rule_rates = [RULE_MIX[kind] * DEFAULT_RATE for kind in KINDS]
            if rate is None:
                rate = DEFAULT_RATE
        else:
            self._corpus = self._learn(like, sample)
            sample_units = [CleanSentence(line).units for line in sample]
            shortfall = self._corpus.shortfall(sample_units)
            rule_rates = [shortfall[kind] / self._mean_size(self._rules[kind], sample_units) for kind in KINDS]
        self._cumulative_rule_rates = list(accumulate(rule_rates))
        if rate is not None:
            self._calibrate(rate, sample)

    def _learn(self, like: Sequence[Record], sample: Sequence[str]) -> CorpusEdits:
        if len(like) > MAX_CORPUS_RECORDS:
            logger.info(f"learning edits from {MAX_CORPUS_RECORDS:,} of the corpus's {len(like):,} records")
            like = self._rng.sample(like, MAX_CORPUS_RECORDS)
        if self.chinese:
            like = in_script_of(sample, like)
        corpus = CorpusEdits([_as_units(record) for record in like])
        if corpus.is_empty:
            raise InputError("the corpus has no edits to imitate; it needs sources with their corrections")
        return corpus

    def _mean_size(self, rule: ErrorRule, sample: Sequence[Units]) -> float:
        """How many units one of the rule's errors changes, on average."""
        sizes = []
        for units in islice(cycle(sample), _TRIAL_LINES // 4):
            errors = SentenceErrors(units)
            errors.add_by_rule(rule, self._rng)
            sizes += [error_size(edit, units) for edit in errors.edits]
        return fmean(sizes or [1])

    def _calibrate(self, rate: float, sample: Sequence[str]) -> None:
        """Scales the number of errors until a trial has the edit rate. Errors vary in size, and compete for places."""
        step = 1 + len(sample) // _TRIAL_LINES
        lines = list(islice(cycle(sample[::step]), _TRIAL_LINES))
        for _ in range(3):
            measured = fmean(edit_rate(self(line), line, self.chinese) for line in lines)
            if measured == 0:
                return
            self._scale *= rate / measured

    def _error_factor(self, units: Units) -> float:
        """How many times its expected errors this sentence gets. 0 leaves it unchanged."""
        if self._corpus is not None:
            return self._corpus.error_factor(units, self._rng)
        if self._rng.random() < UNCHANGED_SHARE:
            return 0.0
        return self._rng.triangular(0, 2.5, 0.5)

    def __call__(self, line: str) -> str:
        """The clean `line` with errors in it."""
        sentence = CleanSentence(line, self._tokenized)
        units, rng = sentence.units, self._rng
        factor = self._error_factor(units)
        if factor == 0:
            return line
        sites = [] if self._corpus is None else list(self._corpus.sites(units))
        expected_from_corpus = sum([pattern.rate for _, pattern in sites])
        expected = expected_from_corpus + self._cumulative_rule_rates[-1] * len(units)
        if expected == 0:
            return line

        # A sentence that is not left alone has at least one error, unless the rates were scaled down.
        count = min(len(units), _round_at_random(self._scale * max(1, factor * expected), rng))
        count_from_corpus = _round_at_random(count * expected_from_corpus / expected, rng)
        errors = SentenceErrors(units)
        if count_from_corpus:
            errors.add_at_sites(sites, count_from_corpus, rng)
        for _ in range(count - count_from_corpus):
            kind = rng.choices(KINDS, cum_weights=self._cumulative_rule_rates)[0]
            errors.add_by_rule(self._rules[kind], rng)
        return sentence.rewrite(errors.edits, self.chinese)
