"""From a table's cheapest alignments to ChERRANT's edits. An edit is a `Move` of the kind T, S, I or D."""

import string
from collections.abc import Iterator

import Levenshtein
from rapidfuzz.distance import Postfix, Prefix

from ...text.punctuation import WIDE_PUNCTUATION
from ..alignment import Cell, DistanceTable, Move

_PUNCTUATION = string.punctuation + WIDE_PUNCTUATION + "–—‘'‛“”„‟…‧."
# The official scorer lists every cheapest alignment, and their number can grow exponentially.
MAX_MOVES = 3_000_000
MAX_PATHS = 20_000
_MAX_LENGTH_GAP = 10  # for sentences whose lengths differ by more, the official scorer takes only the first alignment

Path = tuple[Move, ...]


def _extended(path: Path, move: Move) -> Path:
    """The path with one more move. Neighbouring substitutions, insertions and deletions are joined.

    A deletion never touches an insertion, since one substitution costs less.
    """
    if path and move.kind in "SID" and path[-1].kind in "SID":
        kind = move.kind if move.kind == path[-1].kind else "S"
        return (*path[:-1], Move(kind, path[-1].start, move.end))
    return (*path, move)


def _cheapest_moves(table: DistanceTable, only_first: bool) -> dict[Cell, list[Move]]:
    """The moves into each cell that lies on a cheapest alignment."""
    moves: dict[Cell, list[Move]] = {}
    pending = [table.last_cell]
    while pending:
        cell = pending.pop()
        if cell != (0, 0) and cell not in moves:
            moves[cell] = table.moves(cell)[:1] if only_first else table.moves(cell)
            pending += [move.start for move in moves[cell]]
    return moves


def _paths(table: DistanceTable, only_first: bool) -> list[Path] | None:
    """The distinct joined alignments, in the order of a depth-first walk from the end. None if they are too many."""
    moves = _cheapest_moves(table, only_first)
    paths: dict[Cell, list[Path]] = {(0, 0): [()]}
    moves_held = 0
    for cell in sorted(moves):
        extended = (_extended(path, move) for move in moves[cell] for path in paths[move.start])
        paths[cell] = list(dict.fromkeys(extended))
        moves_held += len(paths[cell]) * len(paths[cell][0])
        if moves_held > MAX_MOVES or len(paths[cell]) > MAX_PATHS:
            return None
    return paths[table.last_cell]


def _tokens(table: DistanceTable, move: Move) -> tuple[list[str], list[str]]:
    """What a move covers of the source and of the target."""
    return table.source[move.start[0] : move.end[0]], table.target[move.start[1] : move.end[1]]


def _texts(table: DistanceTable, move: Move) -> tuple[str, str]:
    old, new = _tokens(table, move)
    return "".join(old), "".join(new)


def _is_reordering(table: DistanceTable, moves: Path) -> bool:
    """Whether three moves swap two texts around the middle move, or carry one text across it."""
    kinds = "".join(move.kind for move in moves)
    if kinds not in ("SMS", "DMI", "DTI", "IMD", "ITD"):
        return False
    left_old, left_new = _texts(table, moves[0])
    right_old, right_new = _texts(table, moves[2])
    if kinds == "SMS":
        slack = 0 if min(map(len, (left_old, left_new, right_old, right_new))) == 1 else 1
        return Levenshtein.distance(left_old, right_new) <= slack and Levenshtein.distance(left_new, right_old) <= slack
    short, long = sorted((left_old + left_new, right_old + right_new), key=len)  # the deleted and the inserted text
    if short in _PUNCTUATION or long in _PUNCTUATION or len(long) - len(short) > 1:
        return False
    if len(short) == 1:
        return short == long
    is_rotation = len(short) == len(long) and short in long + long
    return is_rotation or Levenshtein.distance(short, long) <= 1


def _trimmed(table: DistanceTable, substitution: Move) -> Move:
    """Without the tokens that both of its sides start or end with."""
    old, new = _tokens(table, substitution)
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    if head + tail == len(old):
        kind = "I"
    elif head + tail == len(new):
        kind = "D"
    else:
        kind = "S"
    _, start, end = substitution
    return Move(kind, (start[0] + head, start[1] + head), (end[0] - tail, end[1] - tail))


def _edits(table: DistanceTable, path: Path) -> Iterator[Move]:
    position = 0
    while position < len(path):
        move = path[position]
        if move.kind != "M":
            if _is_reordering(table, path[position : position + 3]):
                position += 2
                move = Move("T", move.start, path[position].end)
            old, new = _texts(table, move)
            if old != new:
                yield _trimmed(table, move) if move.kind == "S" else move
        position += 1


def alternatives(table: DistanceTable, only_first: bool) -> list[Path] | None:
    """The distinct lists of edits that the cheapest alignments give, or only the first. None if they are too many."""
    paths = _paths(table, only_first or abs(len(table.source) - len(table.target)) > _MAX_LENGTH_GAP)
    if paths is None:
        return None
    return list(dict.fromkeys(tuple(_edits(table, path)) for path in paths))
