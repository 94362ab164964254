"""Each reference's loss, with the prefixes that references share computed once."""

from typing import Any

import torch
from torch import Tensor

from ..network.tree.attention import Layout
from ..network.tree.decoder import Nodes
from ..network.tree.network import tree_decoder
from ..network.tree.trainable import Trainable


def prefix_tree(rows: Tensor, owners: Tensor, pad: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Numbers the distinct prefixes of rows [R, T] that have the same owner [R].

    Gives the distinct rows with their owners in column 0, which of them each row is, their tokens' nodes, and
    whether each token is its node's first. In sorted order, a row shares its longest prefix with the one before.
    """
    distinct, row_of = torch.cat([owners[:, None], rows], 1).unique(dim=0, return_inverse=True)
    first = (distinct != distinct.roll(1, 0)).cumsum(1)[:, 1:] > 0
    first[0] = True
    first &= distinct[:, 1:] != pad
    nodes = (first.flatten().cumsum(0).view_as(first) * first).cummax(0).values - 1
    return distinct, row_of, nodes.clamp(min=0), first


class TreeLosses:
    """`loss` and `nll` [R] are the smoothed and unsmoothed losses, summed over each reference's tokens."""

    def __init__(self, model: Any, sample: dict[str, Any], smoothing: float) -> None:
        inputs, target, dictionary = sample["net_input"], sample["target"], model.decoder.dictionary
        pad, device, dtype = dictionary.pad(), target.device.type, next(model.parameters()).dtype
        if torch.is_autocast_enabled(device):
            dtype = torch.get_autocast_dtype(device)
        distinct, row_of, nodes, first = prefix_tree(inputs["prev_output_tokens"], sample["owner"], pad)
        layout = Layout(nodes, nodes, None, first.flatten().nonzero()[:, 0])
        self._nodes, self._real, self._linear = nodes[row_of], target != pad, Trainable(dtype)
        edges = self._nodes[self._real]
        with torch.autocast(device, enabled=False):
            tree = Nodes(distinct[:, 1:][first], first.nonzero()[:, 1], layout, distinct[:, 0])
            predictions = tree_decoder(model, inputs, Trainable(dtype)).extend(tree, self._linear)
            right, totals = predictions.of_targets(edges, target[self._real], with_totals=smoothing > 0)

        def by_reference(values: Tensor) -> Tensor:
            return values.new_zeros(target.shape).masked_scatter(self._real, values).sum(1)

        self.loss = self.nll = -by_reference(right)
        if totals is not None:
            others = smoothing / (len(dictionary) - 1)  # as fairseq spreads it
            self.loss = (1 - smoothing - others) * self.nll - others * by_reference(totals[edges])

    def backward_only(self, references: Tensor) -> None:
        """A promise that only the losses where `references` [R] is true will get a gradient."""
        if not references.all():
            self._linear.needed = self._nodes[self._real & references[:, None]].unique()
