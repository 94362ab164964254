"""Asking a trained model. The records go through a data-bin, so that references are grouped just as in training."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.utils import move_to_cuda

from ...corpus import Record
from ...corpus.progress import progress
from ...network.checkpoints import read_checkpoint
from ...network.precision import autocast
from ...network.pretrained.loading import load_model
from ...network.tree.network import is_supported
from ..data.dataset import MultiTargetDataset
from ..data.pairs import Pairs
from ..data.prepare import write_data_bin
from ..plain_loss import PlainLosses
from ..tree_loss import TreeLosses
from .picks import Pick

logger = logging.getLogger(__name__)

_BATCH_TOKENS = 2048


def _with_a_choice(dataset: MultiTargetDataset, model: Any) -> np.ndarray:
    ordered = dataset.ordered_indices()
    fitting, long = dataset.filter_indices_by_size(ordered[dataset.counts[ordered] > 1], model.max_positions())
    if long:
        logger.warning(f"left out {len(long):,} sources that are over the model's limit, as training does")
    return fitting


def _losses(dataset: MultiTargetDataset, model: Any, per_token: bool) -> Iterator[tuple[int, int, list[float]]]:
    """Each item's index, the slot of its closest reference, and its references' unsmoothed losses."""
    path = TreeLosses if is_supported(model) else PlainLosses
    for batch in progress(dataset.batch_by_size(_with_a_choice(dataset, model), _BATCH_TOKENS), "losses", "batches"):
        sample = dataset.collater([dataset[index] for index in batch])
        sample = move_to_cuda(sample) if next(model.parameters()).is_cuda else sample
        losses = path(model, sample, 0.0).nll.float()
        if per_token:
            losses /= sample["target"].ne(dataset.vocabulary.target.pad()).sum(1)
        parts = losses.split(sample["owner"].bincount().tolist())
        yield from zip(sample["id"].tolist(), sample["closest"].tolist(), map(torch.Tensor.tolist, parts), strict=True)


@torch.no_grad()
def find_picks(checkpoint: str, records: Sequence[Record], precision: str = "fp32") -> list[Pick]:
    """For each source that has a choice under the checkpoint's own training settings, in order."""
    task, model = load_model(checkpoint)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    cfg = read_checkpoint(checkpoint)["cfg"]
    keep_unchanged = (cfg.get("task") or {}).get("keep_unchanged_references", False)
    per_token = (cfg.get("criterion") or {}).get("reference_loss") != "sum"
    rows = [(record, target) for record in records for target in record.targets]
    with tempfile.TemporaryDirectory() as folder, autocast(precision, model):
        write_data_bin({"train": records}, task.vocabulary, Path(folder))
        pairs = Pairs.load(folder, "train", ("src", "tgt"), task.vocabulary, None)
        assert pairs
        pairs.name = "the sources with several references"
        dataset = MultiTargetDataset([(pairs, pairs.for_training(keep_unchanged))], left_pad_source=True, seed=0)
        found = sorted(_losses(dataset, model, per_token))
    picks = []
    for index, closest, losses in found:
        own = [rows[row] for row in dataset.shards[0][1][index]]
        record, references = own[0][0], [target for _, target in own]
        picks.append(Pick(record.id, record.source, references, losses, closest, losses.index(min(losses))))
    return picks
