"""The multi-target language-pair dataset."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.data import FairseqDataset, data_utils

from ...errors import InputError
from .groups import Groups
from .pairs import Pairs

logger = logging.getLogger(__name__)

# A source's references go through the model together. Their tokens are counted with padding.
MAX_REFERENCES, MAX_TOKENS_PER_SOURCE = 1000, 32_768
# With --count-source-tokens, one pass holds at most this many times --max-tokens in references.
PASS_FACTOR = 4


def _pack(
    indices: np.ndarray, counts: np.ndarray, widths: np.ndarray, max_tokens: float, max_items: float
) -> list[np.ndarray]:
    """Cuts `indices` into runs whose summed `counts`, times their largest width, are at most `max_tokens`."""
    cuts, rows, longest = [0], 0, 0
    for at, (count, width) in enumerate(zip(counts.tolist(), widths.tolist(), strict=True)):
        if rows and ((rows + count) * max(longest, width) > max_tokens or at - cuts[-1] >= max_items):
            cuts.append(at)
            rows = longest = 0
        rows, longest = rows + count, max(longest, width)
    return np.split(indices, cuts[1:]) if len(indices) else []


class Example(NamedTuple):
    id: int
    source: torch.Tensor
    targets: list[torch.Tensor]
    closest: int


class MultiTargetDataset(FairseqDataset):
    """One item per group of rows: a source with any number of references.

    With one reference each, a batch is one that fairseq's own criteria and generators accept.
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
        """When `decoding`, references are carried along but set no limit, and a source only has room for a level.

        Otherwise, with edit levels, a source has its references' level, and is an item for each such level.
        """
        self.vocabulary = shards[0][0].vocabulary
        self._marks = bool(self.vocabulary.levels) and not decoding
        if self._marks:
            shards = [(pairs, groups.split_by(pairs.level_ids)) for pairs, groups in shards]
        self.shards, self.left_pad_source, self.seed = shards, left_pad_source, seed
        self.count_sources = count_sources
        self._share = slice(None)
        self._firsts = np.cumsum([0] + [len(groups) for _, groups in shards])
        self.counts = np.concatenate([groups.counts for _, groups in shards])
        bos = int(self.vocabulary.bos)
        self.source_sizes = bos + np.concatenate(
            [pairs.source.sizes[groups.rows[groups.starts]] for pairs, groups in shards]
        )
        self.source_sizes += bool(self.vocabulary.levels)
        self.target_sizes = np.zeros_like(self.source_sizes)
        if not decoding:
            self.target_sizes = bos + np.concatenate(
                [np.maximum.reduceat(pairs.references.sizes[groups.rows], groups.starts) for pairs, groups in shards]
            )
        self.widths = np.maximum(self.source_sizes, self.target_sizes)

    def __len__(self) -> int:
        return len(self.counts)

    def _tensor(self, ids: np.ndarray, *mark: int) -> torch.Tensor:
        return torch.tensor([*[self.vocabulary.source.bos()] * self.vocabulary.bos, *mark, *ids.tolist()])

    def _shard_of(self, index: int) -> int:
        return int(np.searchsorted(self._firsts, index, side="right")) - 1

    def __getitem__(self, index: int) -> Example:
        shard = self._shard_of(index)
        pairs, groups = self.shards[shard]
        rows = groups[index - self._firsts[shard]]
        targets = [] if pairs.target is None else [self._tensor(pairs.target[row]) for row in rows]
        mark = [int(pairs.level_ids[rows[0]])] if self._marks else []
        return Example(int(index), self._tensor(pairs.source[rows[0]], *mark), targets, pairs.closest(rows))

    def collater(self, samples: list[Example]) -> dict[str, Any]:
        """A batch of S sources and their R references, which follow their sources' order.

        Beside fairseq's usual keys, `owner` [R] is each reference's source, `slot` [R] its number among that
        source's references, and `closest` [S] the slot of each source's nearest reference.
        """
        if not samples:
            return {}
        samples = sorted(samples, key=lambda sample: -len(sample.source))  # as the LSTM needs
        pad, eos = self.vocabulary.target.pad(), self.vocabulary.target.eos()
        sources = [sample.source for sample in samples]
        targets = [target for sample in samples for target in sample.targets]
        batch: dict[str, Any] = {
            "id": torch.tensor([sample.id for sample in samples]),
            "nsentences": len(samples),
            "ntokens": sum(map(len, targets or sources)),
            "net_input": {
                "src_tokens": data_utils.collate_tokens(sources, pad, left_pad=self.left_pad_source),
                "src_lengths": torch.tensor([len(source) for source in sources]),
            },
            "target": None,
        }
        if targets:
            shifted = data_utils.collate_tokens(targets, pad, eos, move_eos_to_beginning=True)
            batch["net_input"]["prev_output_tokens"] = shifted
            batch["target"] = data_utils.collate_tokens(targets, pad)
            batch["owner"] = torch.repeat_interleave(torch.tensor([len(sample.targets) for sample in samples]))
            batch["slot"] = torch.cat([torch.arange(len(sample.targets)) for sample in samples])
            batch["closest"] = torch.tensor([sample.closest for sample in samples])
        return batch

    def size(self, index: int) -> tuple[int, int]:
        return int(self.source_sizes[index]), int(self.target_sizes[index])

    def num_tokens(self, index: int) -> int:
        return int(self.widths[index] * self.counts[index])

    def keep_every(self, step: int, first: int) -> None:
        """Limits batches to one of `step` shares, which have equal mixes of lengths."""
        if step > len(self):
            raise InputError(f"--num-shards {step} is more than the {len(self)} sentences of {self.shards[0][0].name}")
        self._share = slice(first, None, step)

    def ordered_indices(self) -> np.ndarray:
        """By length. fairseq would seed the ties with the epoch, so that a resumed run got other batches."""
        shuffled = np.random.default_rng(self.seed).permutation(len(self))
        return shuffled[np.lexsort((self.source_sizes[shuffled], self.widths[shuffled]))][self._share]

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> tuple[np.ndarray, list[int]]:
        return data_utils.filter_paired_dataset_indices_by_size(
            self.source_sizes, self.target_sizes, indices, max_sizes
        )

    def _refuse_too_many_references(self, indices: np.ndarray) -> None:
        counts = self.counts[indices]
        too_long = (counts > 1) & (counts * self.widths[indices] > MAX_TOKENS_PER_SOURCE)
        refused = indices[(counts > MAX_REFERENCES) | too_long]
        if len(refused):
            index = int(refused[0])
            ids, name = self[index].source, self.shards[self._shard_of(index)][0].name
            text = (
                self.vocabulary.text(ids.tolist()) if self.vocabulary.tokenizer else self.vocabulary.source.string(ids)
            )
            raise InputError(
                f"{name}: the source {text[:80]!r} has {self.counts[index]:,} references, {self.num_tokens(index):,} "
                f"tokens with padding; the limits are {MAX_REFERENCES:,} and {MAX_TOKENS_PER_SOURCE:,}. "
                "Remove some, or give --references concat"
            )

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[np.ndarray]:
        """Batches whose references, times their longest sentence, are at most `max_tokens`.

        With `count_sources`, it is the sum of their sources' lengths that is at most that.

        The multiple is ignored: it would count sources, not rows, and fairseq drops the last batch to meet it.
        """
        self._refuse_too_many_references(indices)
        limit = max_tokens or np.inf
        counts, widths = self.counts[indices], self.widths[indices]
        if self.count_sources:
            counts, widths = self.source_sizes[indices], np.ones_like(widths)
        if oversized := np.count_nonzero(counts * widths > limit):
            logger.warning(
                f"{oversized:,} sources exceed --max-tokens with their references; each is a batch by itself"
            )
        return _pack(indices, counts, widths, limit, max_sentences or np.inf)

    def passes(self, batch: dict[str, Any], max_tokens: int) -> list[dict[str, Any]]:
        """The batch, in several parts if counting only its sources has let its references grow too large."""
        if not self.count_sources or not batch:
            return [batch]
        indices = batch["id"].cpu().numpy()
        parts = _pack(indices, self.counts[indices], self.widths[indices], PASS_FACTOR * max_tokens, np.inf)
        if len(parts) == 1:
            return [batch]
        return [self.collater([self[index] for index in part]) for part in parts]
