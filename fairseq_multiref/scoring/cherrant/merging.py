"""From a table's cheapest paths to lists of edits."""

import string
from collections.abc import Iterator
from typing import NamedTuple

import Levenshtein
from rapidfuzz.distance import Postfix, Prefix

from ...text.punctuation import WIDE_PUNCTUATION
from .alignment import Cell, Table

_PUNCTUATION = string.punctuation + WIDE_PUNCTUATION + "–—‘'‛“”„‟…‧."
# The official scorer lists every path, and their number can grow exponentially.
MAX_STEPS = 3_000_000
MAX_PATHS = 20_000


class Run(NamedTuple):
    """Match, Transposition, Substitution, Insertion or Deletion, from one cell to another."""

    kind: str
    start: Cell
    end: Cell


Path = tuple[Run, ...]


def _extended(path: Path, kind: str, start: Cell, end: Cell) -> Path:
    """Neighbouring changes join. A deletion never touches an insertion, since one substitution costs less."""
    if path and kind in "SID" and path[-1].kind in "SID":
        return (*path[:-1], Run(kind if kind == path[-1].kind else "S", path[-1].start, end))
    return (*path, Run(kind, start, end))


def _paths(table: Table, only_first: bool) -> list[Path] | None:
    """The distinct joined paths, in the order of a depth-first walk from the end. None if they are too many."""
    last = len(table.source), len(table.target)
    moves: dict[Cell, list[tuple[str, Cell]]] = {}
    todo = [last]
    while todo:
        if (cell := todo.pop()) != (0, 0) and cell not in moves:
            moves[cell] = table.moves(cell)[: 1 if only_first else None]
            todo += [start for _, start in moves[cell]]
    paths: dict[Cell, list[Path]] = {(0, 0): [()]}
    steps = 0
    for cell in sorted(moves):
        found = (_extended(path, kind, start, cell) for kind, start in moves[cell] for path in paths[start])
        paths[cell] = list(dict.fromkeys(found))
        steps += len(paths[cell]) * len(paths[cell][0])
        if steps > MAX_STEPS or len(paths[cell]) > MAX_PATHS:
            return None
    return paths[last]


def _sides(table: Table, run: Run) -> tuple[list[str], list[str]]:
    return table.source[run.start[0] : run.end[0]], table.target[run.start[1] : run.end[1]]


def _is_reordering(table: Table, runs: Path) -> bool:
    """Whether three runs swap two texts, or move one, around the middle run."""
    kinds = "".join(run.kind for run in runs)
    if kinds not in ("SMS", "DMI", "DTI", "IMD", "ITD"):
        return False
    a, b, c, d = map("".join, (*_sides(table, runs[0]), *_sides(table, runs[2])))
    if kinds == "SMS":
        slack = 0 if min(map(len, (a, b, c, d))) == 1 else 1
        return Levenshtein.distance(a, d) <= slack and Levenshtein.distance(b, c) <= slack
    short, long = sorted((a + b, c + d), key=len)
    if short in _PUNCTUATION or long in _PUNCTUATION or len(long) - len(short) > 1:
        return False
    if len(short) == 1:
        return short == long
    return Levenshtein.distance(short, long) <= 1 or (len(short) == len(long) and short in long + long)


def _trimmed(table: Table, run: Run) -> Run:
    old, new = _sides(table, run)
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    kind = "I" if head + tail == len(old) else "D" if head + tail == len(new) else "S"
    return Run(kind, (run.start[0] + head, run.start[1] + head), (run.end[0] - tail, run.end[1] - tail))


def _edits(table: Table, path: Path) -> Iterator[Run]:
    at = 0
    while at < len(path):
        run, at = path[at], at + 1
        if run.kind == "M":
            continue
        if _is_reordering(table, path[at - 1 : at + 2]):
            run, at = Run("T", run.start, path[at + 1].end), at + 2
        old, new = map("".join, _sides(table, run))
        if old != new:
            yield _trimmed(table, run) if run.kind == "S" else run


def alternatives(table: Table, only_first: bool) -> list[Path] | None:
    """The distinct lists of edits that the cheapest paths give. None if there are too many paths."""
    paths = _paths(table, only_first or abs(len(table.source) - len(table.target)) > 10)
    return paths and list(dict.fromkeys(tuple(_edits(table, path)) for path in paths))
