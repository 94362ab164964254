"""The multi-target language-pair dataset."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from fairseq.data import FairseqDataset, data_utils

from ...errors import InputError
from ..batch import Sample
from ..prefix_tree import prefix_tree
from .groups import Groups
from .pairs import Pairs

logger = logging.getLogger(__name__)

# A source's references go through the model together, so their number and their padded tokens are limited.
MAX_REFERENCES = 1000
MAX_TOKENS_PER_SOURCE = 32_768
# With --count-source-tokens, the references in one forward pass have at most this many times --max-tokens.
PASS_FACTOR = 4


def _cut_into_batches(
    indices: np.ndarray, heights: np.ndarray, widths: np.ndarray, max_tokens: float, max_items: float
) -> list[np.ndarray]:
    """Cuts `indices` into consecutive batches of at most `max_items` items and `max_tokens` tokens with padding.

    Each item is a block of tokens with its height and width. A batch stacks its blocks and pads them to the widest.
    An item that is over `max_tokens` by itself is a batch of its own.
    """
    if len(indices) == 0:
        return []
    starts = [0]
    batch_height = batch_width = 0
    for position, (height, width) in enumerate(zip(heights.tolist(), widths.tolist(), strict=True)):
        tokens = (batch_height + height) * max(batch_width, width)
        if batch_height > 0 and (tokens > max_tokens or position - starts[-1] >= max_items):
            starts.append(position)
            batch_height = batch_width = 0
        batch_height += height
        batch_width = max(batch_width, width)
    return np.split(indices, starts[1:])


class Example(NamedTuple):
    """A source with its references. `closest` is the position in `targets` of the one nearest to the source."""

    id: int
    source: torch.Tensor
    targets: list[torch.Tensor]
    closest: int


class MultiTargetDataset(FairseqDataset):
    """An item is a source with any number of references.

    With one reference each, a batch is one that fairseq's own criteria and generators accept.

    Attributes:
        counts: Each item's number of references.
        source_sizes: The length of each item's source, as the model takes it.
        target_sizes: The length of each item's longest reference, or 0 when decoding.
        widths: The greater of these two lengths.
    """

    def __init__(
        self,
        shards: Sequence[tuple[Pairs, Groups]],
        *,
        left_pad_source: bool,
        seed: int,
        decoding: bool = False,
        count_sources: bool = False,
    ) -> None:
        """With edit levels, a source is an item for each level that its references have, with that level's token.

        Args:
            shards: The rows of each shard of the split, and which of them make an item.
            left_pad_source: Whether padding goes before the sources.
            seed: Orders the items of equal length.
            decoding: If true, the references' lengths don't count. A source has no level's token, though its size
                leaves room for one.
            count_sources: If true, a batch's size is the sum of its sources' lengths (--count-source-tokens).
        """
        self.vocabulary = shards[0][0].vocabulary
        self._with_level_tokens = bool(self.vocabulary.levels) and not decoding
        if self._with_level_tokens:
            shards = [(pairs, groups.split_by(pairs.level_tokens)) for pairs, groups in shards]
        self.shards = shards
        self.decoding = decoding
        self.left_pad_source = left_pad_source
        self.seed = seed
        self.count_sources = count_sources
        self._kept = slice(None)  # of the items in order of length
        self._shard_starts = np.cumsum([0] + [len(groups) for _, groups in shards])
        self._prefix = [self.vocabulary.source.bos()] if self.vocabulary.bos else []

        self.counts = np.concatenate([groups.counts for _, groups in shards])
        source_sizes = [pairs.source.sizes[groups.rows[groups.starts]] for pairs, groups in shards]
        self.source_sizes = np.concatenate(source_sizes) + len(self._prefix)
        if self.vocabulary.levels:
            self.source_sizes += 1
        if decoding:
            self.target_sizes = np.zeros_like(self.source_sizes)
        else:
            longest = [
                np.maximum.reduceat(pairs.references.sizes[groups.rows], groups.starts) for pairs, groups in shards
            ]
            self.target_sizes = np.concatenate(longest) + len(self._prefix)
        self.widths = np.maximum(self.source_sizes, self.target_sizes)

    def __len__(self) -> int:
        return len(self.counts)

    def _locate(self, index: int) -> tuple[Pairs, np.ndarray]:
        """An item's shard, and its rows there."""
        shard = int(np.searchsorted(self._shard_starts, index, side="right")) - 1
        pairs, groups = self.shards[shard]
        return pairs, groups[index - int(self._shard_starts[shard])]

    def __getitem__(self, index: int) -> Example:
        pairs, rows = self._locate(index)
        first_row = int(rows[0])
        level_token = [pairs.level_tokens.item(first_row)] if self._with_level_tokens else []
        source = torch.tensor(self._prefix + level_token + pairs.source[first_row].tolist())
        targets = []
        if pairs.target is not None:
            targets = [torch.tensor(self._prefix + pairs.target[row].tolist()) for row in rows]
        return Example(int(index), source, targets, pairs.closest(rows))

    def collater(self, samples: list[Example]) -> Sample:
        """A batch in fairseq's form. Unless it is for decoding, it has the further keys that `Batch` needs."""
        if not samples:
            return {}
        examples = sorted(samples, key=lambda example: -len(example.source))  # as the LSTM needs
        pad, eos = self.vocabulary.target.pad(), self.vocabulary.target.eos()
        sources = [example.source for example in examples]
        targets = [target for example in examples for target in example.targets]
        sample: Sample = {
            "id": torch.tensor([example.id for example in examples]),
            "nsentences": len(examples),
            "ntokens": sum(map(len, targets or sources)),
            "net_input": {
                "src_tokens": data_utils.collate_tokens(sources, pad, left_pad=self.left_pad_source),
                "src_lengths": torch.tensor([len(source) for source in sources]),
            },
            "target": None,
        }
        if targets:
            decoder_input = data_utils.collate_tokens(targets, pad, eos, move_eos_to_beginning=True)
            sample["net_input"]["prev_output_tokens"] = decoder_input
            sample["target"] = data_utils.collate_tokens(targets, pad)
        if targets and not self.decoding:
            sample |= self._grouping(examples, sample["net_input"]["src_tokens"], sample["target"])
        return sample

    def _grouping(self, examples: list[Example], sources: torch.Tensor, references: torch.Tensor) -> Sample:
        """What the losses need to know of how the padded `references` belong to the `sources`."""
        pad, eos = self.vocabulary.target.pad(), self.vocabulary.target.eos()
        counts = torch.tensor([len(example.targets) for example in examples])
        owner = torch.repeat_interleave(counts)
        return {
            "target_lengths": references.ne(pad).sum(1),
            "owner": owner,
            "slot": torch.cat([torch.arange(len(example.targets)) for example in examples]),
            "counts": counts,
            "closest": torch.tensor([example.closest for example in examples]),
            "tree": prefix_tree(sources.numpy(), references.numpy(), owner.numpy(), pad, eos),
        }

    def size(self, index: int) -> tuple[int, int]:
        return int(self.source_sizes[index]), int(self.target_sizes[index])

    def num_tokens(self, index: int) -> int:
        return int(self.widths[index] * self.counts[index])

    def keep_every(self, step: int, first: int) -> None:
        """Keeps every `step`th item in order of length, from `first`, so that all shares have like lengths."""
        if step > len(self):
            raise InputError(f"--num-shards {step} is more than the {len(self)} sentences of {self.shards[0][0].name}")
        self._kept = slice(first, None, step)

    def ordered_indices(self) -> np.ndarray:
        """The items in order of length.

        Ties are broken by the run's seed alone. fairseq would use the epoch too, and a resumed run would then get
        other batches than an unbroken one.
        """
        shuffled = np.random.default_rng(self.seed).permutation(len(self))
        by_length = shuffled[np.lexsort((self.source_sizes[shuffled], self.widths[shuffled]))]
        return by_length[self._kept]

    def filter_indices_by_size(
        self, indices: np.ndarray, max_sizes: int | tuple[int, int] | None
    ) -> tuple[np.ndarray, list[int]]:
        """The items within the limits on a source's and a reference's length, and those over them."""
        return data_utils.filter_paired_dataset_indices_by_size(
            self.source_sizes, self.target_sizes, indices, max_sizes
        )

    def _refuse_too_many_references(self, indices: np.ndarray) -> None:
        counts = self.counts[indices]
        too_many_tokens = (counts > 1) & (counts * self.widths[indices] > MAX_TOKENS_PER_SOURCE)
        refused = indices[(counts > MAX_REFERENCES) | too_many_tokens]
        if len(refused) == 0:
            return
        index = int(refused[0])
        pairs, _ = self._locate(index)
        ids = self[index].source
        text = self.vocabulary.text(ids.tolist()) if self.vocabulary.tokenizer else self.vocabulary.source.string(ids)
        raise InputError(
            f"{pairs.name}: the source {text[:80]!r} has {self.counts[index]:,} references, "
            f"{self.num_tokens(index):,} tokens with padding; the limits are {MAX_REFERENCES:,} and "
            f"{MAX_TOKENS_PER_SOURCE:,}. Remove some, or give --references concat"
        )

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[np.ndarray]:
        """Cuts `indices` into batches.

        Args:
            indices: The items, in order.
            max_tokens: The limit on a batch's number of references times its longest sentence. With `count_sources`,
                the limit on the sum of its sources' lengths.
            max_sentences: The limit on its number of sources.
            required_batch_size_multiple: Ignored. It would count sources, not rows, and fairseq drops the last batch
                to meet it.
        """
        self._refuse_too_many_references(indices)
        token_limit = max_tokens or np.inf
        if self.count_sources:
            heights, widths = self.source_sizes[indices], np.ones(len(indices), dtype=np.int64)  # so, no padding
        else:
            heights, widths = self.counts[indices], self.widths[indices]
        oversized = np.count_nonzero(heights * widths > token_limit)
        if oversized:
            logger.warning(
                f"{oversized:,} sources exceed --max-tokens with their references; each is a batch by itself"
            )
        return _cut_into_batches(indices, heights, widths, token_limit, max_sentences or np.inf)

    def split_into_passes(self, sample: Sample, max_tokens: int) -> list[Sample]:
        """The batch as one forward pass, or as several if `count_sources` has let its references grow too large."""
        if not self.count_sources or not sample:
            return [sample]
        indices = sample["id"].cpu().numpy()
        passes = _cut_into_batches(
            indices, self.counts[indices], self.widths[indices], PASS_FACTOR * max_tokens, np.inf
        )
        if len(passes) == 1:
            return [sample]
        return [self.collater([self[index] for index in items]) for items in passes]
