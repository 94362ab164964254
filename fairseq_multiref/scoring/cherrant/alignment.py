"""ChERRANT's edit-distance tables, filled for many sentence pairs at once, one anti-diagonal at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from .costs import COSTS, cost_classes

Pair = tuple[list[str], list[str]]
Cell = tuple[int, int]

_BATCH_CELLS = 2**18
_MAX_DISTINCT_TOKENS = 6000  # costs are a square table over them


@dataclass
class Table:
    """The cheapest costs [source tokens + 1, target tokens + 1], with what is needed to retrace them."""

    source: list[str]
    target: list[str]
    costs: np.ndarray
    substitutions: np.ndarray
    transpositions: np.ndarray  # the length of the one that is cheapest at each cell, or 0

    def moves(self, cell: Cell) -> list[tuple[str, Cell]]:
        """Every cheapest move into the cell with its start, in the official order. Matches come as one run."""
        i, j = cell
        if not i or not j:
            return [("D" if i else "I", (0, 0))]
        while i and j and self.source[i - 1] == self.target[j - 1]:
            i, j = i - 1, j - 1
        if (i, j) != cell:
            return [("M", (i, j))]
        cost, length = self.costs.item, self.transpositions.item(cell)
        steps = [("S", (i - 1, j - 1), self.substitutions.item(cell)), ("I", (i, j - 1), 1), ("D", (i - 1, j), 1)]
        found = [(kind, start) for kind, start, price in steps if cost(start) + price == cost(cell)]
        return [("T", (i - length, j - length)), *found] if length else found


def _reorderings(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the last L > 1 tokens of both sides are the same multiset, for the smallest L: (flat cell, pair, L).

    Sums of random codes stand for multisets, so such a cell has the same sum difference as the cell L before it.
    """
    codes = np.random.default_rng(0).integers(2**64, size=max(sources.max(), targets.max()) + 1, dtype=np.uint64)
    width = np.uint64(len(targets))
    cells = np.arange(len(sources) * len(targets), dtype=np.uint64)
    bits = np.uint64(len(cells).bit_length())
    left, top = (np.cumsum(codes[side.T] << bits, axis=1) for side in (sources, targets))
    keys = (left[:, :, None] - top[:, None, :]).reshape(len(left), -1) + cells
    keys.sort(axis=1)
    gaps = np.diff(keys, axis=1)
    pairs, places = np.nonzero((gaps < len(cells)) & (gaps > width + np.uint64(1)))
    ends, (lengths, off_diagonal) = (
        keys[pairs, places + 1] % (np.uint64(1) << bits),
        np.divmod(gaps[pairs, places], width + np.uint64(1)),
    )
    real = (off_diagonal == 0) & (lengths <= ends % width)
    return ends[real].astype(int), pairs[real], lengths[real].astype(int)


def _fill(sources: np.ndarray, targets: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """From ids [1 + tokens, pairs], whose first row is a dummy, to Table's arrays with the pairs as a last axis."""
    (height, size), width = sources.shape, len(targets)
    same = (sources[:, None] == targets[None]).reshape(-1, size)
    substitutions = COSTS[classes[sources[:, None], targets[None]]].reshape(-1, size)
    costs = np.add.outer(np.arange(height, dtype=float), np.arange(width)).reshape(-1, 1).repeat(size, 1)
    rising = np.zeros(costs.shape, dtype=np.int16)  # how many steps up the diagonal have each changed the cost
    transpositions = np.zeros_like(rising)

    cells, pairs, lengths = _reorderings(sources, targets)
    order = np.argsort(diagonals := cells // width + cells % width)
    bounds = np.searchsorted(diagonals[order], np.arange(height + width)).tolist()
    for diagonal in range(2, height + width - 1):
        first, last = (
            row * (width - 1) + diagonal for row in (max(1, diagonal - width + 1), min(height, diagonal) - 1)
        )
        here, left, above, before = (
            slice(first - back, last - back + 1, width - 1) for back in (0, 1, width, width + 1)
        )
        best = np.minimum(np.minimum(costs[left], costs[above]) + 1, costs[before] + substitutions[here])
        costs[here] = np.where(same[here], costs[before], best)
        if len(found := order[bounds[diagonal] : bounds[diagonal + 1]]):
            cell, pair, length = cells[found], pairs[found], lengths[found]
            price = costs[cell - length * (width + 1), pair] + (length - 1)
            taken = (rising[cell - width - 1, pair] >= length - 1) & (price <= costs[cell, pair])
            costs[cell[taken], pair[taken]], transpositions[cell[taken], pair[taken]] = price[taken], length[taken]
        rising[here] = (rising[before] + 1) * (costs[here] != costs[before])
    return [array.reshape(height, width, size) for array in (costs, substitutions, transpositions)]


def _without_common_end(source: list[str], target: list[str]) -> tuple[int, int]:
    """Paths run back from the end, where equal tokens can only match; the table can stop before them."""
    i, j = len(source), len(target)
    while i and j and source[i - 1] == target[j - 1]:
        i, j = i - 1, j - 1
    return i, j


def _batches(shapes: Sequence[tuple[int, int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(shapes)), key=lambda index: max(shapes[index])):
        if batch and (len(batch) + 1) * (max(shapes[index]) + 1) ** 2 > _BATCH_CELLS:
            yield batch
            batch = []
        batch.append(index)
    yield batch


def tables(pairs: Sequence[Pair]) -> Iterator[tuple[int, Table]]:
    """Each pair's index and table, in any order."""
    if not pairs:
        return
    ids = {token: index for index, token in enumerate(dict.fromkeys(chain([""], *chain.from_iterable(pairs))))}
    if len(ids) > _MAX_DISTINCT_TOKENS:
        half = len(pairs) // 2
        yield from tables(pairs[:half])
        yield from ((half + index, table) for index, table in tables(pairs[half:]))
        return
    classes = cost_classes(list(ids))
    shapes = [_without_common_end(*pair) for pair in pairs]
    for batch in _batches(shapes):
        sides = []
        for side in (0, 1):
            matrix = np.zeros((1 + max(1, *(shapes[index][side] for index in batch)), len(batch)), dtype=np.intp)
            for column, index in enumerate(batch):
                tokens = pairs[index][side][: shapes[index][side]]
                matrix[1 : 1 + len(tokens), column] = [ids[token] for token in tokens]
            sides.append(matrix)
        arrays = _fill(sides[0], sides[1], classes)
        for column, index in enumerate(batch):
            yield index, Table(*pairs[index], *(array[:, :, column] for array in arrays))
