"""What it costs in ChERRANT to substitute one token for another, by their meaning, their form and their class."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from pypinyin import Style, pinyin

from ...text.punctuation import PUNCTUATION
from ..alignment import DistanceTable, Pair, PairBatch, cost_tables, token_ids
from .tables import confusions, thesaurus

_MAX_DISTINCT_TOKENS = 6000  # `cost_classes` is a square table over them

_MEANING_COSTS = [2 * levels / 6.0 for levels in range(4)]  # by how many levels of their thesaurus codes differ
_FORM_COSTS = [0.5, 0]  # for unlike and for alike tokens
_CLASS_COSTS = [0.25, 0.499, 0]  # by how many of the two tokens are punctuation
# Ties between alignments are exact comparisons of floats, so the order of these additions is part of the metric.
COSTS = np.array(
    [(meaning + form) + kind for meaning in _MEANING_COSTS for form in _FORM_COSTS for kind in _CLASS_COSTS]
)


def _differing_levels(tokens: Sequence[str]) -> np.ndarray:
    """How many of the three levels of two tokens' thesaurus codes differ. It is 2 if either has no code."""
    codes = [thesaurus().get(token, "") for token in tokens]
    levels = np.zeros((len(tokens), len(tokens)), dtype=np.uint8)
    for level in (slice(0, 1), slice(1, 2), slice(2, 4)):
        numbers = np.unique([code[level] for code in codes], return_inverse=True)[1].astype(np.int16)
        levels += numbers[:, None] != numbers
    unlisted = np.array([not code for code in codes])
    levels[unlisted] = levels[:, unlisted] = 2
    return levels


def _alike(tokens: Sequence[str]) -> np.ndarray:
    """Whether two tokens are Chinese characters that share a reading or are listed as confusable."""
    ids = {token: index for index, token in enumerate(tokens) if len(token) == 1 and "\u4e00" <= token <= "\u9fff"}
    alike = np.zeros((len(tokens), len(tokens)), dtype=bool)
    by_reading = defaultdict(list)
    for character, index in ids.items():
        for reading in pinyin(character, style=Style.NORMAL, heteronym=True)[0]:
            by_reading[reading].append(index)
        confused = [ids[other] for other in ids.keys() & confusions().get(character, "").split(" ")]
        alike[index, confused] = alike[confused, index] = True
    for homophones in by_reading.values():
        alike[np.ix_(homophones, homophones)] = True
    return alike


def cost_classes(tokens: Sequence[str]) -> np.ndarray:
    """For each two of the distinct `tokens`, the index into COSTS. A byte each keeps the table small."""
    is_punctuation = np.array([token in PUNCTUATION for token in tokens], dtype=np.uint8)
    meaning_and_form = len(_FORM_COSTS) * _differing_levels(tokens) + _alike(tokens).view(np.uint8)
    return len(_CLASS_COSTS) * meaning_and_form + is_punctuation[:, None] + is_punctuation


def align(pairs: Sequence[Pair]) -> Iterator[tuple[int, DistanceTable]]:
    """Each pair's index and its table of edit distances under these costs, in any order."""
    if not pairs:
        return
    ids = token_ids(pairs)
    if len(ids) > _MAX_DISTINCT_TOKENS:
        half = len(pairs) // 2
        yield from align(pairs[:half])
        yield from ((half + index, table) for index, table in align(pairs[half:]))
        return
    classes = cost_classes(list(ids))

    def substitution_costs(batch: PairBatch) -> np.ndarray:
        return COSTS[classes[batch.sources[:, None], batch.targets[None]]]

    yield from cost_tables(pairs, ids, substitution_costs)
