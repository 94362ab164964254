"""The best path over a list of all arcs, in the official order, which decides ties."""

import math
from collections.abc import Sequence

from .lattice import MAX_UNCHANGED, Arc, GoldEdit, Lattice

PENALTY = 0.001


def _list_arcs(lattice: Lattice) -> tuple[list[tuple[int, int]], list[dict[int, tuple[int, int]]]]:
    """The arcs as node numbers, with repeats, and `into[end][start]`, each arc's (length, tokens kept)."""
    numbers = {node: number for number, node in enumerate(lattice.steps)}
    short, long, into = [], [], []
    for end, steps in enumerate(lattice.steps.values()):
        arcs = {numbers[start]: (1, kept) for start, kept, _ in steps}
        into.append(arcs)
        for node, keeps, copies in steps:
            middle = numbers[node]
            short += [(middle, end)] * copies
            for start, (length, kept) in into[middle].items():
                if kept + keeps <= MAX_UNCHANGED and (start not in arcs or length + 1 < arcs[start][0]):
                    arcs[start] = (length + 1, kept + keeps)
                    long.append((middle, start, end))
    listed, removed = sorted(short), False
    for _, start, end in sorted(long):
        # Long arcs that only keep tokens go, but the official loop overlooks the entry after each removal.
        removed = not removed and into[end][start] == (MAX_UNCHANGED, MAX_UNCHANGED)
        if not removed:
            listed.append((start, end))
    return listed, into


def best_edits(lattice: Lattice, golds: Sequence[Sequence[GoldEdit]]) -> list[list[Arc]]:
    """For each annotator, the arcs that change something on the path that agrees with them most."""
    nodes = list(lattice.steps)
    numbers = {node: number for number, node in enumerate(nodes)}
    listed, into = _list_arcs(lattice)
    plain = {(start, end): float(into[end][start][0]) for start, end in listed}
    for start, end in listed:
        if into[end][start][0] != into[end][start][1]:
            plain[start, end] += PENALTY

    results = []
    for gold in golds:
        weights = plain.copy()
        for (first, last), (rewarded, penalties) in lattice.gold_arcs(gold).items():
            if (arc := (numbers[first], numbers.get(last, -1))) in weights:
                weights[arc] = -len(listed) if rewarded else into[arc[1]][arc[0]][0]
                for _ in range(penalties):
                    weights[arc] += PENALTY
        weighted = [(start, end, weights[start, end]) for start, end in listed]
        totals, previous = [0.0] + [math.inf] * (len(nodes) - 1), [0] * len(nodes)
        improved = True
        while improved:
            improved = False
            for start, end, weight in weighted:
                if totals[start] + weight < totals[end]:
                    totals[end], previous[end], improved = totals[start] + weight, start, True
        edits, end = [], len(nodes) - 1
        while end:
            length, kept = into[end][start := previous[end]]
            edits += [(nodes[start], nodes[end])] * (length != kept)
            end = start
        results.append(edits[::-1])
    return results
