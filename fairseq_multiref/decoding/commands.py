"""A `Decoder` in the form in which fairseq-generate and fairseq-interactive call it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, FairseqDataset
from fairseq.data.data_utils import batch_by_size
from torch import Tensor

from .batches import SourceBatch
from .decoder import Decoder
from .printing import Printer
from .results import Hypothesis

_EMPTY = torch.empty(0)


def _as_dict(hypothesis: Hypothesis) -> dict[str, Any]:
    return {
        "tokens": torch.tensor(hypothesis.tokens),
        "score": torch.tensor(hypothesis.score),
        "positional_scores": torch.tensor(hypothesis.token_scores),
        "attention": _EMPTY,
        "alignment": _EMPTY if hypothesis.alignment is None else hypothesis.alignment,
    }


def _move_printed_parts_to_cpu(sample: dict[str, Any]) -> None:
    """The ids, sources and targets are read row by row for printing, and each such read would wait for a GPU."""
    inputs = sample["net_input"]
    inputs["src_tokens"] = inputs["src_tokens"].cpu()
    for key in ("id", "target"):
        if sample.get(key) is not None:
            sample[key] = sample[key].cpu()


class CommandGenerator:
    """Takes fairseq's batches and gives its hypothesis dicts, as its own generators do.

    With a `printer`, which knows each row's text, long lines are split and the D- lines are prepared.
    """

    def __init__(self, decoder: Decoder, printer: Printer | None) -> None:
        self.decoder, self.eos, self._printer = decoder, decoder.vocabulary.target.eos(), printer

    def generate(
        self,
        models: object,
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        """Each source's hypotheses, best first. `models` is not used, since the decoder has them."""
        references = sample["target"] if self.decoder.options.stock.score_reference else None
        batch = SourceBatch(sample["net_input"]["src_tokens"], prefix_tokens, constraints, references)
        nbest_lists: list[Sequence[Hypothesis]]
        if self._printer is None:
            nbest_lists = [result.hypotheses for result in self.decoder.decode_batch(batch)]
        else:
            _move_printed_parts_to_cpu(sample)
            lines = self._printer.lines_of(sample)
            results = self.decoder.decode_lines([line.source for line in lines], batch)
            self._printer.note_results(lines, results)
            nbest_lists = [[output.hypothesis for output in result.outputs] for result in results]
        return [[_as_dict(hypothesis) for hypothesis in hypotheses] for hypotheses in nbest_lists]


class TypedDataset(BaseWrapperDataset):
    """The lines that fairseq-interactive has read. It drops its batches' ids, so this tells them to the `printer`."""

    def __init__(self, dataset: FairseqDataset, printer: Printer) -> None:
        super().__init__(dataset)
        self._printer = printer

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = self.dataset.collater(samples)
        if batch:
            self._printer.note_typed_batch(batch["id"].tolist())
        return batch

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> tuple[np.ndarray, list[int]]:
        return self.dataset.filter_indices_by_size(indices, max_sizes)

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[np.ndarray]:
        """A line with more than `max_tokens` is a batch by itself. fairseq would fail an assertion."""

        def size(index: int) -> int:
            return min(self.num_tokens(index), max_tokens) if max_tokens else self.num_tokens(index)

        return batch_by_size(indices, size, None, max_tokens, max_sentences, required_batch_size_multiple)
