"""Simplified and traditional Chinese. Errors are written in the clean text's own script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ...text.simplifying import to_mainland, to_simplified, to_traditional
from ..records import Record

SIMPLIFIED, TRADITIONAL = "simplified", "traditional"
_ONE_SCRIPT_SHARE = 0.9  # of the lines that show a script; with fewer in one, the text is mixed


def to_script(text: str, script: str | None) -> str:
    """The text in traditional characters if `script` is TRADITIONAL, and otherwise in simplified ones."""
    return to_traditional(text) if script == TRADITIONAL else to_mainland(text)


@cache
def _script_of_character(character: str) -> str | None:
    if to_simplified(character) != character:
        return TRADITIONAL
    if to_traditional(character) != character:
        return SIMPLIFIED
    return None


def script_of(text: str) -> str | None:
    """SIMPLIFIED or TRADITIONAL, whichever more of the text's characters belong to, or None if that can't be told."""
    counts = Counter(map(_script_of_character, text))
    if counts[SIMPLIFIED] == counts[TRADITIONAL]:
        return None
    return SIMPLIFIED if counts[SIMPLIFIED] > counts[TRADITIONAL] else TRADITIONAL


def in_script_of(sample: Sequence[str], records: Sequence[Record]) -> list[Record]:
    """The records in the sample's script, or as they are if the sample mixes the two."""
    counts = Counter(filter(None, map(script_of, sample)))
    script = max(counts, key=counts.__getitem__, default=None)
    if script is None or counts[script] < _ONE_SCRIPT_SHARE * counts.total():
        return list(records)
    converted = []
    for record in records:
        # Judged by the corrections, since a character of the other script may be the learner's error.
        if script_of("".join(record.targets)) != script:
            targets = tuple(to_script(target, script) for target in record.targets)
            record = replace(record, source=to_script(record.source, script), references=targets)
        converted.append(record)
    return converted
