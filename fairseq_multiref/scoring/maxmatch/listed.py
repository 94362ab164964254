"""The best path through a lattice, over a list of all its arcs. The list is in the official order, which decides ties.

Nodes go by their numbers here. An arc weighs its length in steps, plus a small penalty if it changes something. An arc
that matches a gold edit has a large negative weight instead.
"""

import math
from collections.abc import Sequence

from .lattice import MAX_UNCHANGED, Arc, GoldEdit, Lattice, Node

PENALTY = 0.001

_NumberedArc = tuple[int, int]
_ArcsInto = list[dict[int, tuple[int, int]]]  # [end][start] is the arc's length in steps, and the tokens that it keeps


def _list_arcs(lattice: Lattice, numbers: dict[Node, int]) -> tuple[list[_NumberedArc], _ArcsInto]:
    """The official list of arcs, with its repeats, and each arc's size."""
    single_steps, chains = [], []
    into: _ArcsInto = []
    for end, steps in enumerate(lattice.steps.values()):
        arcs = {numbers[start]: (1, kept) for start, kept, _ in steps}
        into.append(arcs)
        for node, step_keeps, copies in steps:
            middle = numbers[node]
            single_steps += [(middle, end)] * copies
            for start, (length, kept) in into[middle].items():
                if kept + step_keeps <= MAX_UNCHANGED and (start not in arcs or length + 1 < arcs[start][0]):
                    arcs[start] = (length + 1, kept + step_keeps)
                    chains.append((middle, start, end))
    listed = sorted(single_steps)
    just_removed = False
    for _, start, end in sorted(chains):
        # Chains that only keep tokens are removed, but the official loop overlooks the entry after each removal.
        if not just_removed and into[end][start] == (MAX_UNCHANGED, MAX_UNCHANGED):
            just_removed = True
        else:
            just_removed = False
            listed.append((start, end))
    return listed, into


def _lightest_path(arcs: list[_NumberedArc], weights: dict[_NumberedArc, float], nodes: int) -> list[_NumberedArc]:
    """From the first node to the last, by Bellman-Ford."""
    weighted = [(start, end, weights[start, end]) for start, end in arcs]
    totals = [0.0] + [math.inf] * (nodes - 1)
    previous = [0] * nodes
    improved = True
    while improved:
        improved = False
        for start, end, weight in weighted:
            if totals[start] + weight < totals[end]:
                totals[end] = totals[start] + weight
                previous[end] = start
                improved = True
    path = []
    end = nodes - 1
    while end > 0:
        path.append((previous[end], end))
        end = previous[end]
    return path[::-1]


def best_edits(lattice: Lattice, golds: Sequence[Sequence[GoldEdit]]) -> list[list[Arc]]:
    """For each annotator, the arcs that change something on the path that agrees with them most."""
    nodes = list(lattice.steps)
    numbers = {node: number for number, node in enumerate(nodes)}
    listed, into = _list_arcs(lattice, numbers)
    plain_weights = {(start, end): float(into[end][start][0]) for start, end in listed}
    changing = set()
    for start, end in listed:
        length, kept = into[end][start]
        if length != kept:
            changing.add((start, end))
            plain_weights[start, end] += PENALTY  # once for each time that it is listed

    results = []
    for gold in golds:
        weights = plain_weights.copy()
        for (first, last), (rewarded, penalties) in lattice.gold_weights(gold).items():
            start, end = numbers[first], numbers.get(last, -1)
            if (start, end) in weights:
                weights[start, end] = -len(listed) if rewarded else into[end][start][0]
                for _ in range(penalties):  # added one by one, since the rounding decides ties
                    weights[start, end] += PENALTY
        path = _lightest_path(listed, weights, len(nodes))
        results.append([(nodes[start], nodes[end]) for start, end in path if (start, end) in changing])
    return results
