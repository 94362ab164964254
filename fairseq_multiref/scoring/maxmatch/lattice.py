"""The cheapest alignments of a source and a hypothesis as a graph, and which of its arcs match gold edits.

A node is a position in both sentences. An arc between two nodes replaces the source's tokens between them by the
hypothesis's. A step is an arc over at most one token of each side; longer arcs are chains of steps.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

Node = tuple[int, int]  # tokens consumed of the source and of the hypothesis
Arc = tuple[Node, Node]
Step = tuple[Node, int, int]  # its start, the tokens that it keeps unchanged (0 or 1), and its copies (1 or 2)

MAX_UNCHANGED = 2  # the most tokens that one edit may keep
MAX_NODES = 20_000


class GoldEdit(NamedTuple):
    """The source's tokens `start:end` become any one of the `corrections`."""

    start: int
    end: int
    corrections: tuple[str, ...]
    type: str = ""


class GoldWeight(NamedTuple):
    """How an annotator changes an arc's weight: a reward for matching an edit, then some small penalties."""

    rewarded: bool
    penalties: int = 0


def _count_cheapest_steps(
    old: str, new: str, distance: Callable[[str, str], int], substitution_cost: int, copies: dict[Node, dict[Node, int]]
) -> None:
    """Adds 1 to `copies[end][start]` for each step of each cheapest alignment. It stops past MAX_NODES nodes.

    It walks back from the end, and asks the library for the cost of a node, so that no full table is ever filled.
    """
    last = len(old), len(new)
    costs = {last: distance(old, new)}
    pending = [last]
    while pending and len(copies) <= MAX_NODES:
        node = pending.pop()
        i, j = node
        starts = copies.setdefault(node, {})
        diagonal_cost = 0 if i and j and old[i - 1] == new[j - 1] else substitution_cost
        for start_i, start_j, step_cost in ((i - 1, j - 1, diagonal_cost), (i - 1, j, 1), (i, j - 1, 1)):
            cost = costs[node] - step_cost
            if step_cost > 0:  # a step that keeps its token is always on a cheapest alignment
                if start_i < 0 or start_j < 0 or cost < abs(start_i - start_j):
                    continue
                if distance(old[:start_i], new[:start_j]) != cost:
                    continue
            start = start_i, start_j
            starts[start] = starts.get(start, 0) + 1
            if start not in costs:
                costs[start] = cost
                pending.append(start)


class Lattice:
    """`steps[node]` lists the steps into a node. Nodes and steps are in sorted order.

    The official scorer joins the alignments for substitution costs 1 and 2, and a step that is in both has two copies.
    """

    def __init__(self, source: Sequence[str], hypothesis: Sequence[str]) -> None:
        self.hypothesis = hypothesis
        # With a letter for each distinct token, the sentences are strings, which rapidfuzz compares fastest.
        letters = {token: chr(index) for index, token in enumerate({*source, *hypothesis})}
        old = "".join([letters[token] for token in source])
        new = "".join([letters[token] for token in hypothesis])
        copies: dict[Node, dict[Node, int]] = {}
        _count_cheapest_steps(old, new, Levenshtein.distance, 1, copies)
        _count_cheapest_steps(old, new, Indel.distance, 2, copies)

        self.steps: dict[Node, list[Step]] = {}
        for (i, j), starts in sorted(copies.items()):
            steps = self.steps[i, j] = []
            for start, count in sorted(starts.items()):
                keeps_token = start == (i - 1, j - 1) and old[i - 1] == new[j - 1]
                steps.append((start, 1 if keeps_token else 0, count))

    def matches(self, arc: Arc, edit: GoldEdit) -> bool:
        """Whether the arc makes this edit."""
        (start, new_start), (end, new_end) = arc
        if start != edit.start or end != edit.end:
            return False
        return " ".join(self.hypothesis[new_start:new_end]) in edit.corrections

    def gold_weights(self, gold: Sequence[GoldEdit]) -> dict[Arc, GoldWeight]:
        """The arcs whose weight one annotator's edits change. Some may join nodes that no chain of steps joins."""
        weights = {}
        insertions: dict[int, list[GoldEdit]] = {}
        for edit in gold:
            if edit.start == edit.end:
                insertions.setdefault(edit.start, []).append(edit)
            elif edit.start < edit.end:
                for arc in self._matching_arcs(edit):
                    weights[arc] = GoldWeight(rewarded=True)
        for position, edits in insertions.items():
            weights |= self._insertion_weights(position, edits)
        return weights

    def _matching_arcs(self, edit: GoldEdit) -> Iterator[Arc]:
        for length in {len(correction.split()) for correction in edit.corrections}:
            for new_start in range(len(self.hypothesis) - length + 1):
                if (edit.start, new_start) in self.steps:
                    arc = (edit.start, new_start), (edit.end, new_start + length)
                    if self.matches(arc, edit):
                        yield arc

    def _insertion_arcs(self, position: int) -> list[Arc]:
        """The arcs that only insert at this source position, sorted. A single step is there once for each copy."""
        arcs = []
        for new_end in range(1, len(self.hypothesis) + 1):
            new_start = new_end
            while steps := self.steps.get((position, new_start)):
                (start, _), _, copies = steps[-1]  # an insertion, if there is one, sorts last
                if start != position:
                    break
                new_start -= 1
                arc = (position, new_start), (position, new_end)
                arcs += [arc] * (copies if new_end - new_start == 1 else 1)
        return sorted(arcs)

    def _insertion_weights(self, position: int, gold: list[GoldEdit]) -> dict[Arc, GoldWeight]:
        """The official way to reward each gold insertion at one position only once.

        It works inwards from both ends of the list of arcs, and changes ends after each arc that matches nothing.
        """
        arcs = self._insertion_arcs(position)
        weights = dict.fromkeys(arcs, GoldWeight(rewarded=False))

        def penalise(arc: Arc) -> None:
            weights[arc] = GoldWeight(weights[arc].rewarded, weights[arc].penalties + 1)

        left, right, from_left = 0, len(arcs) - 1, True
        while left <= right:
            if left == right:
                from_left = True
            if from_left:
                arc, left = arcs[left], left + 1
            else:
                arc, right = arcs[right], right - 1
            matching = [index for index, edit in enumerate(gold) if self.matches(arc, edit)]
            if not matching:
                penalise(arc)
                from_left = not from_left
                continue
            weights[arc] = GoldWeight(rewarded=True)
            # The matched edit is used up, and so are the arcs before the next one that could follow this arc.
            if from_left:
                gold = gold[matching[0] + 1 :]
                while left < len(arcs) and arcs[left][0] != arc[1]:
                    penalise(arcs[left])
                    left += 1
            else:
                gold = gold[: matching[-1]]
                while right >= 0 and arcs[right][1] != arc[0]:
                    penalise(arcs[right])
                    right -= 1
        return weights
