"""A training batch: S sources with their R references."""

from dataclasses import dataclass
from typing import Any, Self

from torch import Tensor

from .prefix_tree import PrefixTree

# fairseq's form of a batch, which its trainer moves between devices and hands to a criterion.
Sample = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    """The references are listed source after source, and padded on the right to T tokens.

    Attributes:
        net_input: The model's arguments: `src_tokens` and `src_lengths` for the S sources, and `prev_output_tokens`
            [R, T], the decoder's input for each reference.
        target: [R, T], the references.
        lengths: [R], each reference's number of tokens.
        owner: [R], the index of each reference's source.
        slot: [R], each reference's position among its source's references, from 0.
        counts: [S], each source's number of references.
        closest: [S], the slot of the reference that is nearest to each source.
        num_tokens: The sum of `lengths`, which is known without waiting for a GPU.
        tree: The same sources and references, as the tree decoder takes them.
    """

    net_input: dict[str, Tensor]
    target: Tensor
    lengths: Tensor
    owner: Tensor
    slot: Tensor
    counts: Tensor
    closest: Tensor
    num_tokens: int
    tree: PrefixTree

    @classmethod
    def from_sample(cls, sample: Sample) -> Self:
        """The batch in what `MultiTargetDataset.collater` returns."""
        return cls(
            net_input=sample["net_input"],
            target=sample["target"],
            lengths=sample["target_lengths"],
            owner=sample["owner"],
            slot=sample["slot"],
            counts=sample["counts"],
            closest=sample["closest"],
            num_tokens=sample["ntokens"],
            tree=sample["tree"],
        )

    @property
    def num_sources(self) -> int:
        return len(self.closest)

    @property
    def num_references(self) -> int:
        return len(self.owner)
