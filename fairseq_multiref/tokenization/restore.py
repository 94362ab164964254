"""A model's output as edits to the user's own string, so that a tokenizer's losses never show.

The model sees a lossy view of the source: whitespace squeezed, perhaps lower-cased, some characters unknown.
Its output is compared with that view, and only the differences are carried over to the source.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import Levenshtein
import regex
from rapidfuzz.distance import Postfix, Prefix

from .base import UNKNOWN, Tokenizer, squeeze

_UNIT = regex.compile(r"[\p{L}\p{N}\p{M}--\p{Han}]+|.", regex.V1 | regex.DOTALL)
_SQUEEZED_CHARACTER = regex.compile(r"[\s\x1c-\x1f]+|.", regex.DOTALL)  # whitespace as str.split has it


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def _view(source: str, tokenizer: Tokenizer) -> tuple[str, list[tuple[int, int]]]:
    """What the model sees, and for each of its characters the span of the source that it stands for."""
    first = len(source) - len(source.lstrip())
    bounds = [match.start() for match in _SQUEEZED_CHARACTER.finditer(source, first)] + [len(source)]
    view, spans = "", []
    for seen, start, end in tokenizer.segments(squeeze(source)):
        if len(seen) == end - start:
            spans += [(bounds[at], bounds[at + 1]) for at in range(start, end)]
        else:
            seen = seen if seen == " " else UNKNOWN  # no finer mapping exists, so it stays whole
            spans.append((bounds[start], bounds[end]))
        view += seen
    return view, spans


def _differences(old: str, new: str) -> Iterator[Edit]:
    """Aligned by words (by characters outside words), with neighbouring changes joined."""
    old_units, new_units = _UNIT.findall(old), _UNIT.findall(new)
    offsets = [0, *accumulate(map(len, old_units))]
    for equal, group in groupby(Levenshtein.opcodes(old_units, new_units), lambda step: step[0] == "equal"):
        if not equal:
            steps = list(group)
            yield Edit(offsets[steps[0][1]], offsets[steps[-1][2]], "".join(new_units[steps[0][3] : steps[-1][4]]))


def find_edits(source: str, output: Sequence[str], tokenizer: Tokenizer) -> list[Edit]:
    """The edits that turn `source` into the model's `output` pieces.

    A change that involves an unknown character is left out: the model can't judge what it can't see.
    """
    view, spans = _view(source, tokenizer)
    edits = []
    for start, end, new in _differences(view, tokenizer.decode(output)) if view else ():
        if UNKNOWN in view[start:end] + new:
            continue
        # Letters that a changed word keeps at its ends keep their case and accents.
        head = Prefix.similarity(view[start:end], new)
        tail = Postfix.similarity(view[start + head : end], new[head:])
        start, end, new = start + head, end - tail, new[head : len(new) - tail]
        if start < end:
            edits.append(Edit(spans[start][0], spans[end - 1][1], new))
        else:
            leans_right = start == 0 or (start < len(view) and (tail > 0 or new.endswith(" ")))
            at = spans[start][0] if leans_right else spans[start - 1][1]
            edits.append(Edit(at, at, new))
    return edits


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, end, replacement in edits:
        parts += [source[done:start], replacement]
        done = end
    return "".join(parts) + source[done:]


def restore(source: str, output: Sequence[str], tokenizer: Tokenizer) -> str:
    """The model's output as text, equal to the source wherever the model didn't edit."""
    return apply_edits(source, find_edits(source, output, tokenizer))
