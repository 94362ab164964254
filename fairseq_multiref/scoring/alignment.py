"""The edit distance that ERRANT defines and ChERRANT inherits, computed for many sentence pairs at once.

Inserting or deleting a token costs 1, and each metric has its own costs for substitutions. Equal tokens always match.
A transposition, which reorders L tokens, costs L - 1. It is allowed only if each of the L - 1 diagonal steps before
its last changes the cost.

A cell depends only on cells above it and to its left, so numpy fills a whole anti-diagonal of every table in one step.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

Pair = tuple[list[str], list[str]]  # a source's tokens and a target's
Cell = tuple[int, int]  # how many tokens of the source and of the target are aligned

_BATCH_CELLS = 2**18


class Move(NamedTuple):
    """A step of an alignment: a Match, Transposition, Substitution, Insertion or Deletion, by its first letter."""

    kind: str
    start: Cell
    end: Cell


@dataclass
class DistanceTable:
    """One pair's edit distances. The arrays are indexed by cell, and leave out the tokens that both sides end with."""

    source: list[str]
    target: list[str]
    costs: np.ndarray  # of the cheapest alignment up to the cell
    substitution_costs: np.ndarray  # of the cell's last two tokens
    transposition_lengths: np.ndarray  # of the transposition that is a cheapest way into the cell, or 0

    @property
    def last_cell(self) -> Cell:
        return len(self.source), len(self.target)

    def moves(self, cell: Cell) -> list[Move]:
        """Every cheapest move into the cell, in the official order of preference.

        A run of matches is one move, and so are the insertions or deletions along the table's edge.
        """
        i, j = cell
        if i == 0 or j == 0:
            return [Move("D" if i else "I", (0, 0), cell)]
        start = _before_matches(self.source, self.target, cell)
        if start != cell:
            return [Move("M", start, cell)]
        moves = []
        if length := self.transposition_lengths.item(cell):
            moves.append(Move("T", (i - length, j - length), cell))
        steps = [("S", (i - 1, j - 1), self.substitution_costs.item(cell)), ("I", (i, j - 1), 1), ("D", (i - 1, j), 1)]
        for kind, start, step_cost in steps:
            if self.costs.item(start) + step_cost == self.costs.item(cell):
                moves.append(Move(kind, start, cell))
        return moves


class PairBatch(NamedTuple):
    """Pairs of similar lengths, with their `indices`.

    `sources` and `targets` are token ids [1 + tokens, pairs]. The first row and the padding are 0.
    """

    indices: list[int]
    sources: np.ndarray
    targets: np.ndarray


def _before_matches(source: list[str], target: list[str], cell: Cell) -> Cell:
    """The cell that is reached by going back over equal tokens."""
    i, j = cell
    while i and j and source[i - 1] == target[j - 1]:
        i, j = i - 1, j - 1
    return i, j


def _reorderings(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells where the last L > 1 tokens of one side are a reordering of the other's, for the smallest such L.

    Gives three arrays: the cell's flat index, the pair, and L. Each token gets a random code, and each cell the sum of
    its source codes less that of its target codes. A reordering then leads from one cell to another with the same sum,
    and sorting by sum makes the two neighbours.
    """
    width = np.uint64(len(targets))
    diagonal_step = width + np.uint64(1)
    cells = np.arange(len(sources) * len(targets), dtype=np.uint64)
    cell_bits = np.uint64(len(cells).bit_length())
    codes = np.random.default_rng(0).integers(2**64, size=max(sources.max(), targets.max()) + 1, dtype=np.uint64)
    source_sums = np.cumsum(codes[sources.T] << cell_bits, axis=1)
    target_sums = np.cumsum(codes[targets.T] << cell_bits, axis=1)
    # A key has the sum in its high bits, and the cell in its low bits.
    keys = (source_sums[:, :, None] - target_sums[:, None, :]).reshape(len(source_sums), -1) + cells
    keys.sort(axis=1)
    gaps = np.diff(keys, axis=1)
    pairs, positions = np.nonzero((gaps < len(cells)) & (gaps > diagonal_step))
    ends = keys[pairs, positions + 1] % (np.uint64(1) << cell_bits)
    lengths, off_diagonal = np.divmod(gaps[pairs, positions], diagonal_step)
    in_table = (off_diagonal == 0) & (lengths <= ends % width)
    return ends[in_table].astype(int), pairs[in_table], lengths[in_table].astype(int)


def _fill(
    batch: PairBatch, substitution_costs: np.ndarray, reordering_ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`DistanceTable.costs` and `DistanceTable.transposition_lengths`, with the pairs as a last axis.

    Inside, the arrays are [cells, pairs], with cell (i, j) at i * width + j, so that an anti-diagonal is a slice.
    """
    height, width, size = substitution_costs.shape
    substitution_costs = substitution_costs.reshape(-1, size)
    equal = (batch.sources[:, None] == batch.targets[None]).reshape(-1, size)
    costs = np.add.outer(np.arange(height, dtype=float), np.arange(width)).reshape(-1, 1).repeat(size, 1)
    changing_steps = np.zeros(costs.shape, dtype=np.int16)  # how many diagonal steps in a row have changed the cost
    transposition_lengths = np.zeros_like(changing_steps)

    cells, pairs, lengths = _reorderings(reordering_ids[batch.sources], reordering_ids[batch.targets])
    diagonals = cells // width + cells % width
    by_diagonal = np.argsort(diagonals)
    bounds = np.searchsorted(diagonals[by_diagonal], np.arange(height + width)).tolist()

    for diagonal in range(2, height + width - 1):
        first_row, last_row = max(1, diagonal - width + 1), min(height, diagonal) - 1
        first, last = first_row * (width - 1) + diagonal, last_row * (width - 1) + diagonal
        here, left, above, above_left = (
            slice(first - back, last - back + 1, width - 1) for back in (0, 1, width, width + 1)
        )
        before = costs[above_left]
        by_gap = np.minimum(costs[left], costs[above]) + 1
        by_substitution = before + substitution_costs[here]
        cheapest = np.minimum(by_gap, by_substitution)
        chosen = np.where(equal[here], before, cheapest)
        costs[here] = chosen

        reorderings = by_diagonal[bounds[diagonal] : bounds[diagonal + 1]]
        if len(reorderings):
            cell, pair, length = cells[reorderings], pairs[reorderings], lengths[reorderings]
            cost = costs[cell - length * (width + 1), pair] + (length - 1)
            taken = (changing_steps[cell - width - 1, pair] >= length - 1) & (cost <= costs[cell, pair])
            costs[cell[taken], pair[taken]] = cost[taken]
            transposition_lengths[cell[taken], pair[taken]] = length[taken]
        has_changed = costs[here] != before
        steps = changing_steps[above_left] + 1
        steps *= has_changed  # resets the count, and is faster than np.where
        changing_steps[here] = steps
    return costs.reshape(height, width, size), transposition_lengths.reshape(height, width, size)


def _group_by_size(sizes: Sequence[int]) -> Iterator[list[int]]:
    """Indices of tables, in groups of about _BATCH_CELLS cells. `sizes` are the tables' longer sides."""
    group: list[int] = []
    for index in sorted(range(len(sizes)), key=lambda index: sizes[index]):
        if group and (len(group) + 1) * (sizes[index] + 1) ** 2 > _BATCH_CELLS:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def _padded_ids(sentences: Sequence[list[str]], ids: dict[str, int]) -> np.ndarray:
    longest = max(1, *map(len, sentences))
    matrix = np.zeros((1 + longest, len(sentences)), dtype=np.intp)
    for column, tokens in enumerate(sentences):
        matrix[1 : 1 + len(tokens), column] = [ids[token] for token in tokens]
    return matrix


def token_ids(pairs: Sequence[Pair]) -> dict[str, int]:
    """A number for each distinct token, in order, after the empty string, which is 0 and pads."""
    tokens = dict.fromkeys(chain([""], *chain.from_iterable(pairs)))
    return {token: number for number, token in enumerate(tokens)}


def cost_tables(
    pairs: Sequence[Pair],
    ids: dict[str, int],
    substitution_costs: Callable[[PairBatch], np.ndarray],
    reorder_any_case: bool = False,
) -> Iterator[tuple[int, DistanceTable]]:
    """Each pair's index and table, in any order.

    Args:
        pairs: the sentences to align.
        ids: `token_ids(pairs)`.
        substitution_costs: gives a batch's costs [1 + source tokens, 1 + target tokens, pairs].
        reorder_any_case: whether a transposition may also change the case of its tokens.
    """
    reordering_ids = np.arange(len(ids))
    if reorder_any_case:
        lowered = {token.lower(): number for token, number in ids.items()}
        reordering_ids = np.array([lowered[token.lower()] for token in ids])
    # An alignment is traced back from the end, where equal tokens can only match. So a table can stop before them.
    ends = [_before_matches(source, target, (len(source), len(target))) for source, target in pairs]
    for indices in _group_by_size([max(end) for end in ends]):
        sources = _padded_ids([pairs[index][0][: ends[index][0]] for index in indices], ids)
        targets = _padded_ids([pairs[index][1][: ends[index][1]] for index in indices], ids)
        batch = PairBatch(indices, sources, targets)
        substitutions = substitution_costs(batch)
        costs, lengths = _fill(batch, substitutions, reordering_ids)
        for column, index in enumerate(indices):
            yield (
                index,
                DistanceTable(*pairs[index], costs[..., column], substitutions[..., column], lengths[..., column]),
            )
