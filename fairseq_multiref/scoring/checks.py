"""Mismatches between hypotheses and gold that would make a score meaningless."""

import re
from collections.abc import Sequence

from ..corpus.shifts import Alignment, check_order
from ..errors import InputError
from .hypotheses import Hypotheses

_TOKENIZED_END = re.compile(r"\s[.!?。！？]\s*$")
_UNTOKENIZED_END = re.compile(r"\w[.!?。！？]\s*$")


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _first_misplaced(hypotheses: Hypotheses, sources: Sequence[str]) -> str | None:
    """The place where a line is missing or extra, if the texts show it."""
    alignment = Alignment(hypotheses.texts, sources)
    run = alignment.shift() or next(alignment.runs(), None)
    if run is None:
        return None
    extra_lines = max(0, -run.offset)  # these stand just above the run of shifted lines
    return hypotheses.places[run.first - extra_lines]


def check_alignment(hypotheses: Hypotheses, sources: Sequence[str], against: str = "the gold") -> None:
    """Raises InputError unless there is one hypothesis for each source, in the same order.

    `against` is what the message calls the file that the sources are from.
    """
    texts, places = hypotheses.texts, hypotheses.places
    for place, stated, source in zip(places, hypotheses.sources, sources, strict=False):
        if stated is not None and _without_spaces(stated) != _without_spaces(source):
            raise InputError(f"{place}: the source is {stated[:60]!r}, but in {against} it is {source[:60]!r}")
    if len(texts) != len(sources):
        message = f"{hypotheses.name} has {len(texts):,} sentences but {against} has {len(sources):,}"
        if place_of_slip := _first_misplaced(hypotheses, sources):
            message += f"; they seem to part at {place_of_slip}"
        raise InputError(message)
    check_order(texts, sources, lambda index: places[index])


def check_tokenization(hypotheses: Hypotheses, sources: Sequence[str]) -> None:
    """Raises InputError if the sources are tokenized and the hypotheses are not, or the reverse.

    The sign of tokenized text is a space before a sentence's final mark. Most sentences must show the mismatch.
    """
    for source_end, hypothesis_end, cause in (
        (_TOKENIZED_END, _UNTOKENIZED_END, "the gold is tokenized but the hypotheses are not"),
        (_UNTOKENIZED_END, _TOKENIZED_END, "the hypotheses are tokenized but the gold is not"),
    ):
        telling = [index for index, source in enumerate(sources) if source_end.search(source)]
        mismatched = [index for index in telling if hypothesis_end.search(hypotheses.texts[index])]
        if len(telling) > len(sources) / 2 and len(mismatched) > len(telling) / 2:
            first = mismatched[0]
            text, source = hypotheses.texts[first].rstrip(), sources[first]
            raise InputError(f"{hypotheses.places[first]}: {cause} ({text[-20:]!r} against {source[-20:]!r})")
