"""Mismatches between hypotheses and gold that would make a score meaningless."""

import re
from collections.abc import Sequence

from ..corpus.shifts import Alignment, check_order
from ..errors import InputError
from .hypotheses import Hypotheses

_SEPARATE_END = re.compile(r"\s[.!?。！？]\s*$")
_ATTACHED_END = re.compile(r"\w[.!?。！？]\s*$")


def _bare(text: str) -> str:
    return "".join(text.split())


def _where_they_part(hypotheses: Hypotheses, sources: Sequence[str]) -> str:
    """The end of a message about a wrong number of hypotheses, if their texts show the place."""
    alignment = Alignment(hypotheses.texts, sources)
    run = alignment.shift() or next(alignment.runs(), None)
    if run is None:
        return ""
    extra_lines = max(0, -run.offset)  # these stand just above the run
    return f"; they seem to part at {hypotheses.places[run.first - extra_lines]}"


def check_alignment(hypotheses: Hypotheses, sources: Sequence[str]) -> None:
    """Raises InputError unless there is one hypothesis for each source, in the same order."""
    texts, places = hypotheses.texts, hypotheses.places
    for index, (theirs, ours) in enumerate(zip(hypotheses.sources, sources, strict=False)):
        if theirs is not None and _bare(theirs) != _bare(ours):
            raise InputError(f"{places[index]}: the source is {theirs[:60]!r}, but in the gold it is {ours[:60]!r}")
    if len(texts) != len(sources):
        where = _where_they_part(hypotheses, sources)
        raise InputError(f"{hypotheses.name} has {len(texts):,} sentences but the gold has {len(sources):,}{where}")
    check_order(texts, sources, places.__getitem__)


def check_tokenization(hypotheses: Hypotheses, sources: Sequence[str]) -> None:
    """For metrics that split on spaces: most sentences must end as their sources do, with or without a space."""
    for theirs, ours, cause in (
        (_ATTACHED_END, _SEPARATE_END, "the gold is tokenized but the hypotheses are not"),
        (_SEPARATE_END, _ATTACHED_END, "the hypotheses are tokenized but the gold is not"),
    ):
        ended = [index for index, source in enumerate(sources) if ours.search(source)]
        unlike = [index for index in ended if theirs.search(hypotheses.texts[index])]
        if 2 * len(unlike) > len(ended) > len(sources) / 2:
            text, source = hypotheses.texts[unlike[0]].rstrip(), sources[unlike[0]]
            raise InputError(f"{hypotheses.places[unlike[0]]}: {cause} ({text[-20:]!r} against {source[-20:]!r})")
