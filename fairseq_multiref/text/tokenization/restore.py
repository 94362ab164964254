"""A model's output as edits to the user's own string, so that a tokenizer's losses never show.

The model sees a lossy view of the source: normalised, with single spaces, perhaps lower-cased, and with some
characters unknown. Its output is compared with that view, and only the differences are carried over to the source.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import Postfix, Prefix

from ..edits import Edit, apply_edits, diff_text
from ..normalising import Normalised
from ..projection import Span
from .base import UNKNOWN, Tokenizer, clean
from .capitals import with_capitals

LETTER = r"[\p{L}\p{N}\p{M}--\p{Han}]"  # of a word. Each Chinese character is a word by itself.
_UNIT = regex.compile(rf"{LETTER}+|.", regex.V1 | regex.DOTALL)
_ACCENTED = regex.compile(r"\p{NFD_QC=N}")
_CLEAN_CHARACTER = regex.compile(r"[\s\x1c-\x1f]+|.", regex.DOTALL)  # whitespace as str.split has it


def _clean_offsets(text: str) -> list[int]:
    """For each character of `clean(text)`, and for its end, the offset in `text`, which must be normalised."""
    first = len(text) - len(text.lstrip())
    return [match.start() for match in _CLEAN_CHARACTER.finditer(text, first)] + [len(text)]


def piece_spans(text: str, tokenizer: Tokenizer) -> list[Span]:
    """For each piece of `tokenizer.encode(text)`, the span of `text` that it stands for.

    A span may start with the space before its piece. The pieces of one character share that character's span.
    """
    normalised = Normalised(text)
    offsets = _clean_offsets(normalised.text)
    return [normalised.source_span(offsets[start], offsets[end]) for start, end in tokenizer.spans(clean(text))]


def _model_view(text: str, tokenizer: Tokenizer) -> tuple[str, list[Span]]:
    """What the model sees of a normalised text, and for each character of that its span in the text."""
    offsets = _clean_offsets(text)
    view, spans = "", []
    for seen, start, end in tokenizer.segments(clean(text)):
        if len(seen) == end - start:
            spans += [(offsets[index], offsets[index + 1]) for index in range(start, end)]
        else:
            # The characters can't be matched one by one, so the segment must stay whole.
            if seen != " ":
                seen = UNKNOWN
            spans.append((offsets[start], offsets[end]))
        view += seen
    composed = Normalised(view)  # an uncased BERT takes Korean syllables apart
    if composed.text == view:
        return view, spans
    ranges = (composed.source_span(index, index + 1) for index in range(len(composed.text)))
    return composed.text, [(spans[min(start, end - 1)][0], spans[end - 1][1]) for start, end in ranges]


def _replacement(text: str, spans: list[Span], old: str, new: str) -> Edit:
    """The edit of `text` that turns `old`, whose characters have `spans`, into `new`.

    Letters that a changed word keeps at its ends keep their case and accents.
    """
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    start, end = spans[0][0], spans[-1][1]
    before = text[start : spans[head - 1][1]] if head else ""
    after = text[spans[-tail][0] : end] if tail else ""
    return Edit(start, end, before + new[head : len(new) - tail] + after)


def _insertion(spans: list[Span], position: int, new: str) -> Edit:
    """The edit that inserts `new` at a position in the view, on the right side of any space that the model missed."""
    joins_next = position == 0 or (position < len(spans) and new.endswith(" "))
    offset = spans[position][0] if joins_next else spans[position - 1][1]
    return Edit(offset, offset, new)


def _changes(source: str, output: str, tokenizer: Tokenizer) -> Iterator[tuple[Edit, Span]]:
    """Edits of whole words, each with its span in the decoded `output`.

    A change that involves an unknown character is left out: the model can't judge what it can't see.
    """
    normalised = Normalised(source)
    view, spans = _model_view(normalised.text, tokenizer)
    if not view:
        return
    for start, end, new_start, new_end in diff_text(_UNIT.findall(view), _UNIT.findall(output)):
        old, new = view[start:end], output[new_start:new_end]
        if UNKNOWN in old + new:
            continue
        edit = _replacement(normalised.text, spans[start:end], old, new) if old else _insertion(spans, start, new)
        if view.startswith(UNKNOWN, end) and _ACCENTED.match(normalised.text, spans[end][0]) and new[-1:].isalpha():
            continue  # ids stored before texts were normalised spell an unknown "é" as "e" and an unknown accent
        if tokenizer.needs_capitals:
            edit = with_capitals(normalised.text, edit)
        yield normalised.source_edit(edit), (new_start, new_end)


def _deciding_pieces(pieces: Sequence[str], span: Span, tokenizer: Tokenizer) -> range:
    """The indices of the pieces that spell a span of the decoded output, and of the one that follows."""

    def decoded_length(count: int) -> int:
        return len(tokenizer.decode(pieces[:count]))

    counts = range(len(pieces) + 1)
    before, last = (bisect_right(counts, offset, key=decoded_length) - 1 for offset in span)
    # A piece may add no text: a lone space, or a part of a character.
    first = bisect_left(counts, decoded_length(before), key=decoded_length)
    return range(first, last + 1)


def find_edits(source: str, pieces: Sequence[str], tokenizer: Tokenizer) -> list[Edit]:
    """The edits that turn `source` into the model's output, `pieces`."""
    return [edit for edit, _ in _changes(source, tokenizer.decode(pieces), tokenizer)]


def trace_edits(source: str, pieces: Sequence[str], tokenizer: Tokenizer) -> list[tuple[Edit, range]]:
    """Like `find_edits`, with the indices of the pieces from where the model left the source to where it came back.

    The index after the last piece is that of the end token.
    """
    changes = _changes(source, tokenizer.decode(pieces), tokenizer)
    return [(edit, _deciding_pieces(pieces, span, tokenizer)) for edit, span in changes]


def restore(source: str, pieces: Sequence[str], tokenizer: Tokenizer) -> str:
    """The model's output, `pieces`, as text that equals the source wherever the model didn't edit."""
    output = tokenizer.decode(pieces)
    is_seen_whole = tokenizer.decode(tokenizer.encode(source)) == source
    if source and is_seen_whole and UNKNOWN not in source + output and not tokenizer.needs_capitals:
        return output
    return apply_edits(source, find_edits(source, pieces, tokenizer))
