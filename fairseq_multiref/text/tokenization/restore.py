"""A model's output as edits to the user's own string, so that a tokenizer's losses never show.

The model sees a lossy view of the source: whitespace squeezed, perhaps lower-cased, some characters unknown.
Its output is compared with that view, and only the differences are carried over to the source.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import Postfix, Prefix

from ..edits import Edit, apply_edits, diff_text
from .base import UNKNOWN, Tokenizer, squeeze
from .capitals import with_capitals

LETTER = r"[\p{L}\p{N}\p{M}--\p{Han}]"  # of a word. Each Chinese character is a word by itself.
_UNIT = regex.compile(rf"{LETTER}+|.", regex.V1 | regex.DOTALL)
_SQUEEZED_CHARACTER = regex.compile(r"[\s\x1c-\x1f]+|.", regex.DOTALL)  # whitespace as str.split has it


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


def _deciding_pieces(output: Sequence[str], start: int, end: int, tokenizer: Tokenizer) -> range:
    """The pieces that spell the decoded output from `start` to `end`, and the one that follows."""

    def length(count: int) -> int:
        return len(tokenizer.decode(output[:count]))

    counts = range(len(output) + 1)
    before, last = (bisect_right(counts, offset, key=length) - 1 for offset in (start, end))
    # A piece may add no text: a lone space, or a part of a character.
    return range(bisect_left(counts, length(before), key=length), last + 1)


def _changes(source: str, output: str, tokenizer: Tokenizer) -> Iterator[tuple[Edit, int, int]]:
    """Edits of whole words, each with its span in the decoded `output`.

    A change that involves an unknown character is left out: the model can't judge what it can't see.
    """
    view, spans = _view(source, tokenizer)
    for start, end, new_start, new_end in diff_text(_UNIT.findall(view), _UNIT.findall(output)) if view else ():
        old, new = view[start:end], output[new_start:new_end]
        if UNKNOWN in old + new:
            continue
        if old:
            # Letters that a changed word keeps at its ends keep their case and accents.
            head = Prefix.similarity(old, new)
            tail = Postfix.similarity(old[head:], new[head:])
            first, last = spans[start][0], spans[end - 1][1]
            before = source[first : spans[start + head - 1][1]] if head else ""
            after = source[spans[end - tail][0] : last] if tail else ""
            edit = Edit(first, last, before + new[head : len(new) - tail] + after)
        else:
            leans_right = start == 0 or (start < len(view) and new.endswith(" "))
            at = spans[start][0] if leans_right else spans[start - 1][1]
            edit = Edit(at, at, new)
        if tokenizer.needs_capitals:
            edit = Edit(*with_capitals(source, edit.start, edit.end, edit.replacement))
        yield edit, new_start, new_end


def find_edits(source: str, output: Sequence[str], tokenizer: Tokenizer) -> list[Edit]:
    """The edits that turn `source` into the model's `output` pieces."""
    return [edit for edit, _, _ in _changes(source, tokenizer.decode(output), tokenizer)]


def trace_edits(source: str, output: Sequence[str], tokenizer: Tokenizer) -> list[tuple[Edit, range]]:
    """The same, each with the places in `output` from where the model left the source to where it came back.

    The place after the last piece is that of the end token.
    """
    changes = _changes(source, tokenizer.decode(output), tokenizer)
    return [(edit, _deciding_pieces(output, start, end, tokenizer)) for edit, start, end in changes]


def restore(source: str, output: Sequence[str], tokenizer: Tokenizer) -> str:
    """The model's output as text, equal to the source wherever the model didn't edit."""
    return apply_edits(source, find_edits(source, output, tokenizer))
