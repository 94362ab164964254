"""A correction as a diff against its source, for pages."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..text.distance import units
from ..text.edits import diff

Kind = Literal["kept", "deleted", "inserted"]


class Piece(NamedTuple):
    kind: Kind
    text: str


def diff_pieces(source: str, text: str, chinese: bool) -> list[Piece]:
    """The kept, deleted and inserted pieces, in reading order. They are whole words, or characters for Chinese."""
    separator = "" if chinese else " "
    old, new = units(source, chinese), units(text, chinese)
    pieces: list[Piece] = []

    def add(kind: Kind, part: Sequence[str]) -> None:
        if part:
            if pieces and separator:
                pieces.append(Piece("kept", separator))
            pieces.append(Piece(kind, separator.join(part)))

    done = 0
    for start, end, new_start, new_end in diff(old, new):
        add("kept", old[done:start])
        add("deleted", old[start:end])
        add("inserted", new[new_start:new_end])
        done = end
    add("kept", old[done:])
    return pieces
