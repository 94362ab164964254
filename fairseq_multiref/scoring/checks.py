"""Mismatches between hypotheses and gold that would make a score meaningless."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Indel

from ..errors import InputError
from .hypotheses import Hypotheses

_SEPARATE_END = re.compile(r"\s[.!?。！？]\s*$")
_ATTACHED_END = re.compile(r"\w[.!?。！？]\s*$")
_ALIKE = Indel.normalized_similarity


def _bare(text: str) -> str:
    return "".join(text.split())


def _first_shift(texts: Sequence[str], sources: Sequence[str]) -> int | None:
    """The first hypothesis that is unlike its source, and not an exception: so are the next few."""
    unlike = [_ALIKE(text, source) < 0.6 for text, source in zip(texts, sources, strict=False)]
    return next((index for index in range(len(unlike)) if all(unlike[index : index + 4])), None)


def check_alignment(hypotheses: Hypotheses, sources: Sequence[str]) -> None:
    texts, places = hypotheses.texts, hypotheses.places
    for index, (theirs, ours) in enumerate(zip(hypotheses.sources, sources, strict=False)):
        if theirs is not None and _bare(theirs) != _bare(ours):
            raise InputError(f"{places[index]}: the source is {theirs[:60]!r}, but in the gold it is {ours[:60]!r}")
    if len(texts) != len(sources):
        shift = _first_shift(texts, sources)
        where = "they agree up to the end of the shorter" if shift is None else f"they seem to part at {places[shift]}"
        raise InputError(f"{hypotheses.name} has {len(texts):,} sentences but the gold has {len(sources):,}; {where}")
    # Systems leave many sentences unchanged, so a file in another order holds copies of the wrong sources.
    numbers = {_bare(source): number for number, source in enumerate(sources, 1)}
    astray = [at for at, text in enumerate(texts) if _bare(text) in numbers and _ALIKE(text, sources[at]) < 0.6]
    if len(astray) > max(2, len(texts) / 100) and len({texts[at] for at in astray}) > 2:
        other = numbers[_bare(texts[astray[0]])]
        raise InputError(
            f"{places[astray[0]]}: this is gold source {other}; the hypotheses are not in the gold's order"
        )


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
