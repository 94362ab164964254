"""The cheapest alignments of a source and a hypothesis, and which of their arcs match gold edits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

Node = tuple[int, int]  # tokens consumed of the source and of the hypothesis
Arc = tuple[Node, Node]

MAX_UNCHANGED = 2
MAX_NODES = 20_000


class GoldEdit(NamedTuple):
    start: int
    end: int
    corrections: tuple[str, ...]
    type: str = ""


class Lattice:
    """`steps[node]` lists the one-token arcs into it as (start, tokens kept, copies), both in sorted order.

    The official scorer joins the alignments for substitution costs 1 and 2, and an arc of both has two copies.
    """

    def __init__(self, source: Sequence[str], hypothesis: Sequence[str]) -> None:
        self.hypothesis, self.last = hypothesis, (len(source), len(hypothesis))
        letters = {token: chr(index) for index, token in enumerate({*source, *hypothesis})}
        old, new = ("".join(map(letters.__getitem__, side)) for side in (source, hypothesis))
        copies: dict[Node, dict[Node, int]] = {}
        for distance, substitution in ((Levenshtein.distance, 1), (Indel.distance, 2)):
            costs, todo = {self.last: distance(old, new)}, [self.last]
            while todo and len(copies) <= MAX_NODES:
                i, j = node = todo.pop()
                starts = copies.setdefault(node, {})
                diagonal = 0 if i and j and old[i - 1] == new[j - 1] else substitution
                for a, b, price in ((i - 1, j - 1, diagonal), (i - 1, j, 1), (i, j - 1, 1)):
                    cost = costs[node] - price
                    # A kept token is always on a cheapest path, and no path costs less than its lengths differ.
                    if not price or (min(a, b) >= 0 and cost >= abs(a - b) and distance(old[:a], new[:b]) == cost):
                        starts[a, b] = starts.get((a, b), 0) + 1
                        if (a, b) not in costs:
                            costs[a, b] = cost
                            todo.append((a, b))
        self.steps = {
            (i, j): [((a, b), int(a < i and b < j and old[a] == new[b]), n) for (a, b), n in sorted(starts.items())]
            for (i, j), starts in sorted(copies.items())
        }

    def matches(self, arc: Arc, edit: GoldEdit) -> bool:
        (start, first), (end, last) = arc
        return (start, end) == edit[:2] and " ".join(self.hypothesis[first:last]) in edit.corrections

    def gold_arcs(self, gold: Sequence[GoldEdit]) -> dict[Arc, tuple[bool, int]]:
        """For arcs that `gold` bears on: whether each is rewarded, and how many small penalties follow that.

        Some may join nodes between which the lattice has no arc.
        """
        weights = {}
        for edit in gold:
            for size in {len(correction.split()) for correction in edit.corrections} if edit.start < edit.end else ():
                for at in range(len(self.hypothesis) - size + 1):
                    if (edit.start, at) in self.steps and self.matches(
                        arc := ((edit.start, at), (edit.end, at + size)), edit
                    ):
                        weights[arc] = (True, 0)
        for position in {edit.start for edit in gold if edit.start == edit.end}:
            weights |= self._insertions(position, [edit for edit in gold if edit.start == edit.end == position])
        return weights

    def _insertion_arcs(self, position: int) -> Iterator[Arc]:
        for at in range(1, len(self.hypothesis) + 1):
            first = at
            while (steps := self.steps.get((position, first))) and steps[-1][0][0] == position:
                first -= 1
                yield from [((position, first), (position, at))] * (steps[-1][2] if first == at - 1 else 1)

    def _insertions(self, position: int, gold: list[GoldEdit]) -> dict[Arc, tuple[bool, int]]:
        """The official way to use each gold insertion once: work inwards, changing ends after each miss."""
        arcs = sorted(self._insertion_arcs(position))
        weights = dict.fromkeys(arcs, (False, 0))

        def penalise(arc: Arc) -> None:
            weights[arc] = (weights[arc][0], weights[arc][1] + 1)

        ends, side = [0, len(arcs) - 1], 0  # side 0 is the left
        while ends[0] <= ends[1]:
            side = side if ends[0] < ends[1] else 0
            arc, step = arcs[ends[side]], -1 if side else 1
            ends[side] += step
            found = next((at for at in range(len(gold))[::step] if self.matches(arc, gold[at])), None)
            if found is None:
                penalise(arc)
                side = 1 - side
                continue
            weights[arc], gold = (True, 0), gold[:found] if side else gold[found + 1 :]
            while 0 <= ends[side] < len(arcs) and arcs[ends[side]][side] != arc[1 - side]:
                penalise(arcs[ends[side]])
                ends[side] += step
        return weights
