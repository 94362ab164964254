"""Every training sentence whose BLEU against a test sentence reaches a threshold, without scoring every pair.

Take a training sentence of H tokens, a test sentence of R, and m matches of some order n. No higher order has more than
m matches, and no order has more than either sentence has n-grams. BLEU grows with each count, so `_ceiling` bounds it.
An index of n-grams bounds m for all training sentences at once, and only those whose ceiling is high enough are scored.
"""

import re
import string
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
import regex
from sacrebleu.metrics import BLEU

from ..text.language import HAN
from ..text.punctuation import PUNCTUATION
from .progress import progress

THRESHOLD = 60.0
ORDERS = range(1, 5)
_NEVER = 2**62  # the matches that a sentence needs if its length alone rules it out

Gram = tuple[str, ...]
NormalForm = Literal["NFC", "NFKC"]

_IGNORED = re.compile(rf"[\s{re.escape(PUNCTUATION + '。《．' + string.ascii_letters + string.digits)}]+")
_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+", regex.V1)
_SPLIT_NEGATION = re.compile(r" (?=n['’]t\b)")


def compared_form(text: str, chinese: bool, normal_form: NormalForm = "NFC") -> str:
    """The tokens that BLEU sees, with spaces between them. A text of punctuation alone is one token."""
    if chinese and HAN.search(text):
        # Full-width punctuation goes first. What is left is nearly always normal, which takes no time to find out.
        kept = _IGNORED.sub("", unicodedata.normalize("NFC", text))
        if not unicodedata.is_normalized(normal_form, kept):
            kept = _IGNORED.sub("", unicodedata.normalize(normal_form, text))
        return " ".join(kept)
    text = unicodedata.normalize(normal_form, text)
    return " ".join(_WORD.findall(_SPLIT_NEGATION.sub("", text.casefold()))) or "".join(text.split())


def _grams(tokens: Sequence[str], order: int) -> Iterator[Gram]:
    return zip(*[tokens[start:] for start in range(order)], strict=False)


def _bleu(tokens: Sequence[str], reference: Sequence[Counter[Gram]]) -> float:
    """sacrebleu's `sentence_bleu`, given the reference's n-grams of each order."""
    matches = [(Counter(_grams(tokens, order)) & grams).total() for order, grams in zip(ORDERS, reference, strict=True)]
    totals = [max(0, len(tokens) - order + 1) for order in ORDERS]
    return BLEU.compute_bleu(matches, totals, len(tokens), reference[0].total(), "exp", effective_order=True).score


def _ceiling(lengths: np.ndarray, reference: int, order: int, matches: np.ndarray | int) -> np.ndarray:
    """The highest BLEU of hypotheses with these `lengths` and at most these `matches` of `order`."""
    logs = np.zeros(np.broadcast(lengths, matches).shape)
    for n in ORDERS:
        total = np.maximum(lengths - n + 1, 1)
        most = np.minimum(np.minimum(total, reference - n + 1), matches if n >= order else total)
        logs += (lengths >= n) * np.log(np.maximum(most, 0.5) / total)  # smoothing counts no match as half, or less
    penalty = np.minimum(0, 1 - reference / lengths)
    return 100 * np.exp(penalty + logs / np.minimum(lengths, ORDERS[-1])) + 1e-6  # a margin for rounding


class CognateIndex:
    """The training sentences `train`, ready to be searched for any of the sentences `tests`."""

    def __init__(
        self,
        train: Iterable[str],
        tests: Iterable[str],
        chinese: bool,
        threshold: float = THRESHOLD,
        normal_form: NormalForm = "NFC",
    ) -> None:
        self._threshold = threshold
        self._tests = {text: compared_form(text, chinese, normal_form) for text in tests}
        self._texts: dict[str, list[str]] = {}
        for text in progress(train, "normalising"):
            self._texts.setdefault(compared_form(text, chinese, normal_form), []).append(text)
        self._forms = list(self._texts)
        # Sentences of one length need the same number of matches, so that is worked out once for each length.
        self._lengths, self._length_of = np.unique([form.count(" ") + 1 for form in self._forms], return_inverse=True)
        self._plans: dict[int, tuple[int, np.ndarray]] = {}
        self._postings: dict[int, dict[Gram, array[int]]] = {}

    def _plan(self, size: int) -> tuple[int, np.ndarray]:
        """For a test sentence of this size: the order to search, and the matches that each training length needs.

        Bigrams are far rarer than tokens, but very short sentences can be cognate without sharing one.
        """
        if size not in self._plans:
            order = 1 if (_ceiling(self._lengths, size, 2, 0) >= self._threshold).any() else 2
            near = _ceiling(self._lengths, size, order, size) >= self._threshold
            enough = _ceiling(self._lengths[near, None], size, order, np.arange(1, size + 1)) >= self._threshold
            needed = np.full(len(self._lengths), _NEVER)
            needed[near] = size + 1 - enough.sum(1)
            self._plans[size] = order, needed
        return self._plans[size]

    def _index(self, order: int) -> dict[Gram, "array[int]"]:
        """For each n-gram that will be searched for, the training sentences with it, once for each time."""
        if order not in self._postings:
            tests = (tokens for tokens in map(str.split, self._tests.values()) if self._plan(len(tokens))[0] == order)
            postings = self._postings[order] = {gram: array("i") for tokens in tests for gram in _grams(tokens, order)}
            for number, form in enumerate(progress(self._forms, "indexing")):
                for gram in filter(postings.__contains__, _grams(form.split(), order)):
                    postings[gram].append(number)
        return self._postings[order]

    def _candidates(self, tokens: list[str]) -> list[int]:
        """The commonest n-grams, up to half of the fewest matches needed, are not looked up but taken as matched."""
        order, needed = self._plan(len(tokens))
        if (fewest := needed.min(initial=_NEVER)) == _NEVER:
            return []
        postings = self._index(order)
        grams = sorted(_grams(tokens, order), key=lambda gram: -len(postings[gram]))
        assumed = fewest // 2
        found = np.frombuffer(b"".join([postings[gram] for gram in set(grams[assumed:])]), dtype=np.intc)
        numbers, counts = np.unique(found, return_counts=True)
        return numbers[counts + assumed >= needed[self._length_of[numbers]]].tolist()

    def with_form(self, form: str) -> list[str]:
        """The training sentences that have this `compared_form`."""
        return self._texts.get(form, [])

    def cognates(self, test: str) -> Iterator[tuple[str, float]]:
        """Training sentences with their BLEU as hypotheses, `test` being the reference."""
        tokens = self._tests[test].split()
        if numbers := self._candidates(tokens):
            reference = [Counter(_grams(tokens, order)) for order in ORDERS]
            for form in map(self._forms.__getitem__, numbers):
                if (score := _bleu(form.split(), reference)) >= self._threshold:
                    yield from ((text, score) for text in self._texts[form])
