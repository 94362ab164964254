"""How sure the model must be of an edit. The numbers were chosen on dev data, and on prose known to be correct."""

from .changes import WordChange
from .lexicon import LINKING_WORDS

# The minimum confidences for a model that `multiref tune` has not tuned.
ENGLISH_MIN_CONFIDENCE = 0.2
CHINESE_MIN_CONFIDENCE = 0.35

# A sentence's only change has its probability raised to a power. To reach the English minimum, a change of style then
# needs a probability of 0.85, and any other change 0.34.
LONE_STYLE_POWER = 10
LONE_POWER = 1.5
MIN_EVIDENCE = 0.25  # the probability from which another edit shows that the sentence has errors


def _is_style(change: WordChange) -> bool:
    """Whether an English edit only adds, drops or swaps a comma, a preposition or a connective."""
    changed_words = set(change.old) ^ set(change.new)
    if changed_words:
        return changed_words <= LINKING_WORDS
    old = change.sentence[change.edit.start : change.edit.end]
    return (old + change.edit.replacement).strip() == ","


def group_confidences(groups: list[list[WordChange]], chinese: bool) -> list[float]:
    """The confidence of each group of dependent edits in one sentence: the lowest probability among its edits.

    An English sentence in which the model finds nothing else wrong is often correct, so a lone group's confidence is
    lowered. It is lowered most for a comma or a preposition, which are most of what a model changes in correct prose.
    """
    probabilities = [min(change.edit.confidence for change in group) for group in groups]
    confidences = []
    for index, (group, probability) in enumerate(zip(groups, probabilities, strict=True)):
        others = probabilities[:index] + probabilities[index + 1 :]
        if not chinese and max(others, default=0) < MIN_EVIDENCE:
            probability **= LONE_STYLE_POWER if all(map(_is_style, group)) else LONE_POWER
        confidences.append(round(probability, 4))
    return confidences
