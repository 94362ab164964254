"""Recognising a model's output that ran away or stopped early, and so can't be used as a correction."""

from itertools import groupby
from operator import eq

import regex

from .tokenization.base import UNKNOWN
from .tokenization.restore import LETTER

MAX_WORD_CHANGE = 8  # the most words that an output may gain or lose
MAX_LOOP_PHRASE = 16  # the most words and marks of a phrase whose repeats are looked for

# Each Chinese character counts as a word, and so does each character that the vocabulary lacks.
WORD = regex.compile(rf"{LETTER}+|[\p{{Han}}{UNKNOWN}]", regex.V1)
_WORD_OR_MARK = regex.compile(rf"{WORD.pattern}|\S", regex.V1)


def _longest_repeat(text: str) -> int:
    """The most times that one word or punctuation mark comes in a row."""
    return max((len(list(run)) for _, run in groupby(_WORD_OR_MARK.findall(text))), default=0)


def _has_loop(text: str) -> bool:
    """Whether some phrase comes three times in a row."""
    units = _WORD_OR_MARK.findall(text)
    for period in range(2, min(MAX_LOOP_PHRASE, len(units) // 3) + 1):
        for is_repeat, run in groupby(map(eq, units, units[period:], strict=False)):
            if is_repeat and len(list(run)) >= 2 * period:
                return True
    return False


def has_derailed(source: str, output: str) -> bool:
    """Whether the output ran away or stopped early.

    Both texts must be as the model sees them: `tokenizer.decode(tokenizer.encode(text))` for the source, and
    `tokenizer.decode(pieces)` for the output.
    """
    if source == output:
        return False
    source_words = len(WORD.findall(source))
    lost = source_words - len(WORD.findall(output))
    grew = -lost > MAX_WORD_CHANGE or len(output) > 1.5 * len(source) + 12
    repeats = _longest_repeat(output)
    stuck = repeats > 2 and repeats > _longest_repeat(source)
    looped = lost < -1 and _has_loop(output) and not _has_loop(source)  # guided search cuts a loop short
    shrank = lost > MAX_WORD_CHANGE or lost > max(2, source_words / 3) or len(output) < len(source) / 2
    broke_off = lost > 1 and output[-1:].isalnum() and not source[-1].isalnum()
    return grew or stuck or looped or shrank or broke_off
