"""How sure the model must be of an edit. The numbers were chosen on dev data, and on prose known to be correct."""

from .changes import WordChange
from .lexicon import LINKING_WORDS

# The minimum confidences for a model that `multiref tune` has not tuned.
ENGLISH_MIN_CONFIDENCE = 0.2
CHINESE_MIN_CONFIDENCE = 0.35

LONE_STYLE_POWER = 6  # so a lone edit of style needs a probability of 0.76 to reach the English minimum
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

    Most of what a model changes in correct English is a comma or a preposition. So such an edit's confidence is
    lowered if the model found nothing else wrong with the sentence.
    """
    probabilities = [min(change.edit.confidence for change in group) for group in groups]
    confidences = []
    for index, (group, probability) in enumerate(zip(groups, probabilities, strict=True)):
        others = probabilities[:index] + probabilities[index + 1 :]
        is_lone = len(group) == 1 and max(others, default=0) < MIN_EVIDENCE
        if not chinese and is_lone and _is_style(group[0]):
            probability **= LONE_STYLE_POWER
        confidences.append(round(probability, 4))
    return confidences
