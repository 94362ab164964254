"""Finding a test sentence's cognates: the training sentences whose BLEU against it reaches a threshold.

The search is exact, but doesn't score every pair. Suppose that two sentences share m n-grams of some order. Then they
share at most m of every higher order, and of any order no more than either sentence has. BLEU grows with each of these
counts, so they give an upper bound for it. An index of n-grams bounds m for all training sentences at once, and only
the sentences whose upper bound reaches the threshold are scored.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU

from .compared_forms import NormalForm, compared_form
from .progress import progress

THRESHOLD = 60.0
ORDERS = range(1, 5)
_IMPOSSIBLE = 2**62  # the matches that a sentence needs if its length alone rules it out

Ngram = tuple[str, ...]


def _ngrams(tokens: Sequence[str], order: int) -> Iterator[Ngram]:
    return zip(*[tokens[start:] for start in range(order)], strict=False)


def _bleu(tokens: Sequence[str], reference_ngrams: Sequence[Counter[Ngram]]) -> float:
    """sacrebleu's `sentence_bleu` of the hypothesis `tokens`, given the reference's n-grams of each order."""
    matches, totals = [], []
    for order, in_reference in zip(ORDERS, reference_ngrams, strict=True):
        matches.append((Counter(_ngrams(tokens, order)) & in_reference).total())
        totals.append(max(0, len(tokens) - order + 1))
    reference_length = reference_ngrams[0].total()
    return BLEU.compute_bleu(matches, totals, len(tokens), reference_length, "exp", effective_order=True).score


def _bleu_bound(lengths: np.ndarray, reference_length: int, order: int, matches: np.ndarray | int) -> np.ndarray:
    """The highest BLEU of hypotheses that have these `lengths`, and at most these `matches` of n-grams of `order`."""
    log_precisions = np.zeros(np.broadcast(lengths, matches).shape)
    for n in ORDERS:
        total = np.maximum(lengths - n + 1, 1)
        max_matches = np.minimum(total, reference_length - n + 1)
        if n >= order:
            max_matches = np.minimum(max_matches, matches)
        precision = np.maximum(max_matches, 0.5) / total  # smoothing counts no match as half of one, or less
        log_precisions += np.where(lengths >= n, np.log(precision), 0)
    log_brevity_penalty = np.minimum(0, 1 - reference_length / lengths)
    effective_order = np.minimum(lengths, ORDERS[-1])
    return 100 * np.exp(log_brevity_penalty + log_precisions / effective_order) + 1e-6  # a margin for rounding


class _Plan(NamedTuple):
    """How to search for test sentences of one length."""

    order: int  # of the n-grams to look up
    needed: np.ndarray  # for each distinct length of training sentences, the fewest such matches that a cognate has


class CognateIndex:
    """The training sentences `train`, ready to be searched for any of the sentences `tests`.

    Two sentences are cognate if the BLEU of their compared forms is at least `threshold`. `chinese` and `normal_form`
    are passed to `compared_form`.
    """

    def __init__(
        self,
        train: Iterable[str],
        tests: Iterable[str],
        chinese: bool,
        threshold: float = THRESHOLD,
        normal_form: NormalForm = "NFC",
    ) -> None:
        self._threshold = threshold
        self._test_forms = {text: compared_form(text, chinese, normal_form) for text in tests}
        self._texts_by_form: dict[str, list[str]] = {}
        for text in progress(train, "normalising"):
            self._texts_by_form.setdefault(compared_form(text, chinese, normal_form), []).append(text)
        self._forms = list(self._texts_by_form)
        # Sentences of one length need the same number of matches, so that is worked out once for each length.
        lengths = [form.count(" ") + 1 for form in self._forms]
        self._distinct_lengths, self._length_index = np.unique(lengths, return_inverse=True)
        self._plans: dict[int, _Plan] = {}
        self._postings_by_order: dict[int, dict[Ngram, array[int]]] = {}

    def _plan(self, test_length: int) -> _Plan:
        if test_length in self._plans:
            return self._plans[test_length]

        def can_be_cognate(lengths: np.ndarray, order: int, matches: np.ndarray | int) -> np.ndarray:
            return _bleu_bound(lengths, test_length, order, matches) >= self._threshold

        # Bigrams are far rarer than tokens, but very short sentences can be cognate without sharing one.
        order = 1 if can_be_cognate(self._distinct_lengths, 2, 0).any() else 2
        is_near = can_be_cognate(self._distinct_lengths, order, test_length)
        match_counts = np.arange(1, test_length + 1)
        is_enough = can_be_cognate(self._distinct_lengths[is_near, None], order, match_counts)
        needed = np.full(len(self._distinct_lengths), _IMPOSSIBLE)
        needed[is_near] = test_length + 1 - is_enough.sum(1)
        self._plans[test_length] = _Plan(order, needed)
        return self._plans[test_length]

    def _postings(self, order: int) -> dict[Ngram, array[int]]:
        """For each n-gram that will be searched for, the indices of the training forms with it, once for each time."""
        if order in self._postings_by_order:
            return self._postings_by_order[order]
        postings: dict[Ngram, array[int]] = {}
        for form in self._test_forms.values():
            tokens = form.split()
            if self._plan(len(tokens)).order == order:
                postings.update((ngram, array("i")) for ngram in _ngrams(tokens, order))
        for index, form in enumerate(progress(self._forms, "indexing")):
            for ngram in filter(postings.__contains__, _ngrams(form.split(), order)):
                postings[ngram].append(index)
        self._postings_by_order[order] = postings
        return postings

    def _candidates(self, tokens: list[str]) -> list[int]:
        """The indices of the training forms that may share enough n-grams with the test sentence `tokens`."""
        order, needed = self._plan(len(tokens))
        fewest_needed = needed.min(initial=_IMPOSSIBLE)
        if fewest_needed == _IMPOSSIBLE:
            return []
        postings = self._postings(order)
        commonest_first = sorted(_ngrams(tokens, order), key=lambda ngram: -len(postings[ngram]))
        # The commonest n-grams would cost most of the time, so they are not looked up but taken as matched.
        assumed = fewest_needed // 2
        hits = np.frombuffer(b"".join([postings[ngram] for ngram in set(commonest_first[assumed:])]), dtype=np.intc)
        indices, counts = np.unique(hits, return_counts=True)
        return indices[counts + assumed >= needed[self._length_index[indices]]].tolist()

    def with_form(self, form: str) -> list[str]:
        """The training sentences that have this compared form."""
        return self._texts_by_form.get(form, [])

    def cognates(self, test: str) -> Iterator[tuple[str, float]]:
        """Each cognate of one of the `tests`, with its BLEU as a hypothesis for which `test` is the reference."""
        tokens = self._test_forms[test].split()
        candidates = self._candidates(tokens)
        if not candidates:
            return
        reference_ngrams = [Counter(_ngrams(tokens, order)) for order in ORDERS]
        for index in candidates:
            form = self._forms[index]
            score = _bleu(form.split(), reference_ngrams)
            if score >= self._threshold:
                for text in self._texts_by_form[form]:
                    yield text, score
