"""Sources as padded tensors, and how many of them are decoded together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from fairseq.data.data_utils import batch_by_size, collate_tokens
from torch import Tensor

from ..network.vocabulary import Vocabulary
from .fixed.text import FixedText
from .options import DecodingOptions

_CPU_TOKENS, _GPU_TOKENS = 1000, 4000  # in a batch, unless the options set a limit


def padded(rows: Sequence[Sequence[int]], pad: int, device: torch.device, left: bool = False) -> Tensor:
    """The `rows` of ids as one tensor, with padding at the right or the `left`."""
    return collate_tokens([torch.tensor(row) for row in rows], pad, left_pad=left).to(device)


@dataclass(frozen=True)
class SourceBatch:
    """B sources, with what steers the search for each.

    Attributes:
        tokens: [B, S] the sources' ids, padded on either side.
        prefixes: [B, P] ids with which each output must start, from fairseq's --prefix-size.
        constraints: [B, C] phrases that each output must hold, as fairseq's --constraints packs them.
        references: [B, T] outputs to score in place of searching, for fairseq's --score-reference.
        fixed: for each source, the spans that its outputs must copy, if it has any.
    """

    tokens: Tensor
    prefixes: Tensor | None = None
    constraints: Tensor | None = None
    references: Tensor | None = None
    fixed: Sequence[FixedText | None] | None = None

    def __len__(self) -> int:
        return len(self.tokens)

    def rows(self, pad: int) -> list[list[int]]:
        """Each source's ids, without padding."""
        return [[token for token in row if token != pad] for row in self.tokens.tolist()]

    def select(self, rows: Sequence[int]) -> Self:
        """A batch of these `rows`, which may repeat."""
        tensors = {name: value[list(rows)] for name, value in vars(self).items() if isinstance(value, Tensor)}
        fixed = None if self.fixed is None else [self.fixed[row] for row in rows]
        return replace(self, fixed=fixed, **tensors)

    def at_levels(self, levels: Sequence[int], vocabulary: Vocabulary) -> Self:
        """A batch with each source once for each of `levels`, in turn, and that level's token after any <s>."""
        batch = self.select([row for row in range(len(self)) for _ in levels])
        level_ids = batch.tokens.new_tensor([vocabulary.level_ids[level - 1] for level in levels]).repeat(len(self))
        first_columns = (batch.tokens != vocabulary.source.pad()).int().argmax(1, keepdim=True)
        level_columns = first_columns + int(vocabulary.bos)

        columns = torch.arange(batch.tokens.shape[1] + 1, device=batch.tokens.device)
        old_columns = torch.where(columns > level_columns, columns - 1, columns)  # the later tokens move right
        tokens = batch.tokens.gather(1, old_columns).scatter(1, level_columns, level_ids[:, None])
        return replace(batch, tokens=tokens)

    def as_sample(self, vocabulary: Vocabulary) -> dict[str, Any]:
        """The batch as fairseq's generators take it."""
        inputs = {"src_tokens": self.tokens, "src_lengths": (self.tokens != vocabulary.source.pad()).sum(1)}
        if self.references is None:
            return {"net_input": inputs}
        pad, eos = vocabulary.target.pad(), vocabulary.target.eos()
        shifted = torch.cat([self.references.new_full((len(self), 1), eos), self.references[:, :-1]], dim=1)
        inputs["prev_output_tokens"] = shifted.masked_fill(self.references == pad, pad)
        return {"net_input": inputs, "target": self.references}


def plan_batches(sizes: Sequence[int], options: DecodingOptions, device: torch.device) -> list[list[int]]:
    """Group sources of these `sizes`, in tokens, into batches of similar lengths. Gives each batch's indices."""
    if not sizes:
        return []
    max_tokens = options.batch_tokens
    if max_tokens is None and options.batch_sentences is None:
        max_tokens = _CPU_TOKENS if device.type == "cpu" else _GPU_TOKENS

    def size(index: int) -> int:
        """A source that is over the limit is a batch by itself."""
        return min(sizes[index], max_tokens) if max_tokens else sizes[index]

    order = sorted(range(len(sizes)), key=sizes.__getitem__)
    return [batch.tolist() for batch in batch_by_size(order, size, None, max_tokens, options.batch_sentences)]
