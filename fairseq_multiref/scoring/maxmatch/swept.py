"""The best path through a large lattice, whose millions of arcs are never all held at once.

Weights are the official ones. Of two paths with exactly equal weight, this may take the other.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .lattice import MAX_UNCHANGED, Arc, GoldEdit, Lattice

_TOKEN = 1000  # in penalties
_REWARD = -(2**40)
_ABSENT = 2**14  # as a length


def best_edits(lattice: Lattice, golds: Sequence[Sequence[GoldEdit]]) -> list[list[Arc]]:
    """For each annotator, the arcs that change something on the path that agrees with them most."""
    nodes = list(lattice.steps)
    numbers = {node: number for number, node in enumerate(nodes)}
    special = defaultdict(list)
    for annotator, gold in enumerate(golds):
        for (first, last), verdict in lattice.gold_arcs(gold).items():
            special[last].append((annotator, numbers[first], *verdict))
    totals = np.zeros((len(golds), len(nodes)), dtype=np.int64)
    previous, changes = np.zeros_like(totals), np.zeros(totals.shape, dtype=bool)
    into = {nodes[0]: np.zeros((2, 0), dtype=np.int16)}  # the length and tokens kept of the arc from each earlier node
    for end, node in enumerate(nodes[1:], 1):
        into[node] = np.zeros((2, end), dtype=np.int16)
        (lengths, kept), copies = into[node], np.zeros(end, dtype=np.int16)
        lengths[:] = _ABSENT
        for middle, keeps, count in lattice.steps[node]:
            lengths[numbers[middle]], kept[numbers[middle]], copies[numbers[middle]] = 1, keeps, count
        for middle, keeps, _ in lattice.steps[node]:
            (longer, more), before = into[middle] + np.array([[1], [keeps]], dtype=np.int16), slice(numbers[middle])
            better = (more <= MAX_UNCHANGED) & (longer < lengths[before])
            np.copyto(lengths[before], longer, where=better)
            np.copyto(kept[before], more, where=better)
            copies[before] += better
        while (oldest := next(iter(into))) < (node[0] - 1, node[1] - 1):
            del into[oldest]

        changing = lengths != kept
        usable = (lengths < _ABSENT) & (changing | (lengths == 1))
        sums = totals[:, :end] + np.where(usable, lengths * np.int64(_TOKEN) + copies * changing, -_REWARD * 2**20)
        for annotator, start, rewarded, penalties in special[node]:
            if usable[start]:
                weight = _REWARD if rewarded else int(lengths[start]) * _TOKEN
                sums[annotator, start] = totals[annotator, start] + weight + penalties
        previous[:, end] = sums.argmin(1)
        totals[:, end], changes[:, end] = sums[range(len(golds)), previous[:, end]], changing[previous[:, end]]

    results = []
    for starts, changed in zip(previous.tolist(), changes.tolist(), strict=True):
        edits, end = [], len(nodes) - 1
        while end:
            edits += [(nodes[starts[end]], nodes[end])] * changed[end]
            end = starts[end]
        results.append(edits[::-1])
    return results
