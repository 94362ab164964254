"""The best path through a large lattice, in one sweep over its nodes, so that its millions of arcs are never all held.

The weights are those of `listed`, as whole numbers of penalties. Of two paths with exactly equal weight, this may take
the other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .lattice import MAX_UNCHANGED, Arc, GoldEdit, Lattice, Node

_STEP_WEIGHT = 1000
_REWARD = -(2**40)
_UNUSABLE_WEIGHT = 2**60
_NO_ARC = 2**14  # as a length


class _ArcsInto(NamedTuple):
    """The arcs into one node, as arrays over the numbers of all earlier nodes."""

    lengths: np.ndarray  # in steps, or _NO_ARC
    kept: np.ndarray  # unchanged tokens
    copies: np.ndarray  # how many times the official scorer lists the arc


def _sweep(lattice: Lattice, numbers: dict[Node, int]) -> Iterator[tuple[Node, _ArcsInto]]:
    """The arcs into each node after the first, in order."""
    empty = np.zeros(0, dtype=np.int16)
    recent = {(0, 0): _ArcsInto(empty, empty, empty)}
    for node, steps in list(lattice.steps.items())[1:]:
        lengths = np.full(numbers[node], _NO_ARC, dtype=np.int16)
        kept, copies = np.zeros_like(lengths), np.zeros_like(lengths)
        for middle, step_keeps, step_copies in steps:
            number = numbers[middle]
            lengths[number], kept[number], copies[number] = 1, step_keeps, step_copies
        for middle, step_keeps, _ in steps:  # each step also extends the arcs into its start
            chain_lengths, chain_kept = recent[middle].lengths + 1, recent[middle].kept + step_keeps
            starts = slice(numbers[middle])
            shorter = (chain_kept <= MAX_UNCHANGED) & (chain_lengths < lengths[starts])
            np.copyto(lengths[starts], chain_lengths, where=shorter)
            np.copyto(kept[starts], chain_kept, where=shorter)
            copies[starts] += shorter
        recent[node] = _ArcsInto(lengths, kept, copies)
        yield node, recent[node]
        earliest_needed = (node[0] - 1, node[1] - 1)  # no later step starts before it
        while (oldest := next(iter(recent))) < earliest_needed:
            del recent[oldest]


def best_edits(lattice: Lattice, golds: Sequence[Sequence[GoldEdit]]) -> list[list[Arc]]:
    """For each annotator, the arcs that change something on the path that agrees with them most."""
    nodes = list(lattice.steps)
    numbers = {node: number for number, node in enumerate(nodes)}
    gold_weights_into = defaultdict(list)
    for annotator, gold in enumerate(golds):
        for (first, last), gold_weight in lattice.gold_weights(gold).items():
            gold_weights_into[last].append((annotator, numbers[first], gold_weight))

    # Of the lightest path to each node, [annotators, nodes]: its weight, its last arc's start, and if that is an edit.
    totals = np.zeros((len(golds), len(nodes)), dtype=np.int64)
    previous = np.zeros_like(totals)
    ends_in_edit = np.zeros(totals.shape, dtype=bool)
    for node, (lengths, kept, copies) in _sweep(lattice, numbers):
        end = numbers[node]
        changing = lengths != kept
        usable = (lengths < _NO_ARC) & (changing | (lengths == 1))
        weights = lengths * np.int64(_STEP_WEIGHT) + np.where(changing, copies, 0)
        candidates = totals[:, :end] + np.where(usable, weights, _UNUSABLE_WEIGHT)
        for annotator, start, (rewarded, penalties) in gold_weights_into[node]:
            if usable[start]:
                weight = _REWARD if rewarded else int(lengths[start]) * _STEP_WEIGHT
                candidates[annotator, start] = totals[annotator, start] + weight + penalties
        best_starts = candidates.argmin(axis=1)
        previous[:, end] = best_starts
        totals[:, end] = candidates[range(len(golds)), best_starts]
        ends_in_edit[:, end] = changing[best_starts]

    results = []
    for starts, is_edit in zip(previous.tolist(), ends_in_edit.tolist(), strict=True):
        edits = []
        end = len(nodes) - 1
        while end > 0:
            if is_edit[end]:
                edits.append((nodes[starts[end]], nodes[end]))
            end = starts[end]
        results.append(edits[::-1])
    return results
