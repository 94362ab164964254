"""Asking a trained model which of each source's references it prefers.

The records go through a data-bin, so that references are grouped just as in training.
"""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.utils import move_to_cuda

from ...corpus import Record
from ...corpus.progress import progress
from ...network.allocator import keep_freed_memory
from ...network.checkpoints import read_checkpoint
from ...network.gpu import without_cudnn_attention
from ...network.loading import load_model
from ...network.precision import autocast
from ..batch import Batch
from ..data.dataset import MultiTargetDataset
from ..data.pairs import Pairs
from ..data.prepare import write_data_bin
from ..losses import reference_losses
from .picks import Pick

logger = logging.getLogger(__name__)

_BATCH_TOKENS = 2048


class _SourceLosses(NamedTuple):
    """A source's index in the dataset, the position of its closest reference, and each reference's loss."""

    source: int
    closest: int
    losses: list[float]


def _sources_with_a_choice(dataset: MultiTargetDataset, model: FairseqEncoderDecoderModel) -> np.ndarray:
    """The indices of the sources that have several references, and that fit the model."""
    ordered = dataset.ordered_indices()
    fitting, too_long = dataset.filter_indices_by_size(ordered[dataset.counts[ordered] > 1], model.max_positions())
    if too_long:
        logger.warning(f"left out {len(too_long):,} sources that are over the model's limit, as training does")
    return fitting


def _losses(dataset: MultiTargetDataset, model: FairseqEncoderDecoderModel, per_token: bool) -> Iterator[_SourceLosses]:
    """The losses have no label smoothing. With `per_token`, each is divided by its reference's length."""
    batches = dataset.batch_by_size(_sources_with_a_choice(dataset, model), _BATCH_TOKENS)
    for indices in progress(batches, "losses", "batches"):
        sample = dataset.collater([dataset[index] for index in indices])
        if next(model.parameters()).is_cuda:
            sample = move_to_cuda(sample)
        batch = Batch.from_sample(sample)
        losses = reference_losses(model, batch, smoothing=0).nll.float()
        if per_token:
            losses /= batch.lengths
        by_source = losses.split(batch.counts.tolist())
        for source, closest, own in zip(sample["id"].tolist(), batch.closest.tolist(), by_source, strict=True):
            yield _SourceLosses(source, closest, own.tolist())


@torch.no_grad()
def find_picks(checkpoint: str, records: Sequence[Record], precision: str = "fp32") -> list[Pick]:
    """The reference with the lowest loss under the `checkpoint`, for each of the `records` that has a choice.

    The references are grouped, and their losses compared, as the checkpoint's own training settings say.
    """
    state = read_checkpoint(checkpoint)
    model, vocabulary, _ = load_model(checkpoint, state)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device)
    keep_freed_memory()
    keep_unchanged = (state["cfg"].get("task") or {}).get("keep_unchanged_references", False)
    per_token = (state["cfg"].get("criterion") or {}).get("reference_loss") != "sum"

    with tempfile.TemporaryDirectory() as folder, autocast(precision, model), without_cudnn_attention(device):
        write_data_bin({"train": records}, vocabulary, Path(folder))
        pairs = Pairs.load(folder, "train", ("src", "tgt"), vocabulary, None)
        assert pairs
        pairs.name = "the sources with several references"
        dataset = MultiTargetDataset([(pairs, pairs.for_training(keep_unchanged))], left_pad_source=True, seed=0)
        found = sorted(_losses(dataset, model, per_token))

    rows = [(record, target) for record in records for target in record.targets]  # as the data-bin numbers them
    _, groups = dataset.shards[0]
    picks = []
    for source, closest, losses in found:
        record, _ = rows[groups[source][0]]
        references = [rows[row][1] for row in groups[source]]
        picks.append(Pick(record.id, record.source, references, losses, closest, losses.index(min(losses))))
    return picks
