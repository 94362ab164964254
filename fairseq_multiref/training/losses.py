"""The loss of each reference in a batch. objective.py combines them into the loss that is trained on."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from ..network.tree.layers import Sources
from ..network.tree.network import is_supported, tree_decoder
from ..network.tree.nodes import upload_nodes
from ..network.tree.trainable import Trainable
from .batch import Batch


@dataclass(frozen=True)
class ReferenceLosses:
    """Losses in nats, summed over each reference's tokens.

    Attributes:
        loss: [R], with label smoothing.
        nll: [R], without it.
        limit_backward: Takes a mask [R] of the only references whose losses will get a gradient, so that the backward
            pass can skip the others. None where there is nothing to gain.
    """

    loss: Tensor
    nll: Tensor
    limit_backward: Callable[[Tensor], None] | None = None


def reference_losses(
    model: FairseqEncoderDecoderModel, batch: Batch, smoothing: float, plain: bool = False
) -> ReferenceLosses:
    """Each reference's loss, by the tree decoder if the model supports it.

    Args:
        model: The model itself, without a wrapper for distributed training.
        batch: The sources and their references.
        smoothing: The epsilon of label smoothing.
        plain: Use the model's own forward pass in any case. The losses are the same.
    """
    if plain or not is_supported(model):
        return _plain_losses(model, batch, smoothing)
    return _tree_losses(model, batch, smoothing)


def _plain_losses(model: FairseqEncoderDecoderModel, batch: Batch, smoothing: float) -> ReferenceLosses:
    """Encodes each source once, and decodes each reference by itself. Works for any architecture."""
    encoder_inputs = dict(batch.net_input)
    sources = encoder_inputs.pop("src_tokens")
    decoder_input = encoder_inputs.pop("prev_output_tokens")
    encoded = model.encoder(sources, **encoder_inputs)
    encoded = model.encoder.reorder_encoder_out(encoded, batch.owner)
    output = model.decoder(decoder_input, encoder_out=encoded)
    log_probs = model.get_normalized_probs(output, log_probs=True)
    pad = model.decoder.dictionary.pad()
    loss, nll = label_smoothed_nll_loss(log_probs, batch.target, smoothing, ignore_index=pad, reduce=False)
    return ReferenceLosses(loss.sum((1, 2)), nll.sum((1, 2)))


def _product_dtype(model: torch.nn.Module, device_type: str) -> torch.dtype:
    if torch.is_autocast_enabled(device_type):
        return torch.get_autocast_dtype(device_type)
    return next(model.parameters()).dtype


def _tree_losses(model: FairseqEncoderDecoderModel, batch: Batch, smoothing: float) -> ReferenceLosses:
    """Encodes each source once, and decodes each prefix that its references share once."""
    dictionary = model.decoder.dictionary
    device_type = batch.target.device.type
    dtype = _product_dtype(model, device_type)

    tree = batch.tree
    sources = Sources(batch.net_input["src_tokens"], tree.sources, batch.net_input.get("src_dropped"))
    nodes, (target_nodes, target_cells) = upload_nodes(
        tree.nodes, batch.target.device, tree.target_nodes, tree.target_cells
    )
    decoder_linear = Trainable(dtype)
    with torch.autocast(device_type, enabled=False):  # a Trainable does its own casts
        predictions = tree_decoder(model, sources, Trainable(dtype)).extend(nodes, decoder_linear)
        log_probs, vocabulary_sums = predictions.of_targets(tree.target_nodes, tree.targets, with_totals=smoothing > 0)

    def sum_by_reference(values: Tensor) -> Tensor:
        padded = values.new_zeros(batch.target.numel()).index_copy(0, target_cells, values)
        return padded.view(batch.target.shape).sum(1)

    def limit_backward(references: Tensor) -> None:
        """This waits for the device, since the number of nodes that remain decides the backward pass's shapes."""
        is_kept = references[target_cells // batch.target.shape[1]]  # [E]
        uses = torch.zeros_like(nodes.tokens).index_add(0, target_nodes, is_kept.long())
        decoder_linear.needed = uses.nonzero()[:, 0]

    loss = nll = -sum_by_reference(log_probs)
    if vocabulary_sums is not None:
        share = smoothing / (len(dictionary) - 1)  # of each other token, as fairseq spreads it
        loss = (1 - smoothing - share) * nll - share * sum_by_reference(vocabulary_sums[target_nodes])
    return ReferenceLosses(loss, nll, limit_backward)
