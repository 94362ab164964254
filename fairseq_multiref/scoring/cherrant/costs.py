"""What it costs to substitute one token for another: meaning, form and class."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pypinyin import Style, pinyin

from ...text.punctuation import PUNCTUATION
from .tables import confusions, thesaurus

# By thesaurus levels that differ, likeness of form, and punctuation marks in the pair. Ties between alignments
# are exact comparisons of floats, so the order of these additions is part of the metric.
COSTS = np.array(
    [(2 * levels / 6.0 + form) + kind for levels in range(4) for form in (0.5, 0) for kind in (0.25, 0.499, 0)]
)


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
    for group in by_reading.values():
        alike[np.ix_(group, group)] = True
    return alike


def cost_classes(tokens: Sequence[str]) -> np.ndarray:
    """For each pair of different `tokens`, its index into COSTS."""
    codes = [thesaurus().get(token, "") for token in tokens]
    levels = np.zeros((len(tokens), len(tokens)), dtype=np.uint8)
    for part in (slice(0, 1), slice(1, 2), slice(2, 4)):
        values = np.unique([code[part] for code in codes], return_inverse=True)[1].astype(np.int16)
        levels += values[:, None] != values
    unlisted = np.array([not code for code in codes])
    levels[unlisted] = levels[:, unlisted] = 2
    marks = np.array([token in PUNCTUATION for token in tokens], dtype=np.uint8)
    return 6 * levels + 3 * _alike(tokens).view(np.uint8) + marks[:, None] + marks
