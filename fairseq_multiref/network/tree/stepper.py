"""What a search asks of its models: the best next tokens along many paths of a growing tree."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from .decoder import Predictions
from .growing import KEY_COLUMNS, QUERY_COLUMNS, round_up
from .kernels import Frozen
from .layers import Sources
from .network import tree_decoder
from .nodes import NodePlan, upload_nodes
from .selecting import NextTokens, Selector
from .transfer import upload

# Nodes whose log-probabilities are computed together. Each block reads the whole output layer. On a CPU, one of BART's
# stays under 32 MB, above which glibc would map fresh pages for each.
_CPU_BLOCK, _GPU_BLOCK = 160, 2048
_PLAIN_PATHS = 8  # paths that PlainStepper runs together; each has logits for all of its tokens


def _aligned(rows: np.ndarray, pad: int, device: torch.device) -> Sources:
    """The sources `rows` [S, L], with all padding on the right, up to a multiple of `KEY_COLUMNS`."""
    is_token = rows != pad
    lengths = is_token.sum(1, keepdims=True)
    aligned = np.full((len(rows), round_up(lengths.max(), KEY_COLUMNS)), pad)
    aligned[np.arange(aligned.shape[1]) < lengths] = rows[is_token]
    return Sources(upload(device, aligned)[0], aligned)


def _ensemble_mean(members: list[Tensor]) -> Tensor:
    """The log of the mean probability, from each model's log-probabilities."""
    return torch.stack(members).logsumexp(0) - math.log(len(members))


class Stepper:
    """Runs the nodes of a `TokenTree` over a batch of sources [S, L], with each model's tree decoder and cache."""

    def __init__(
        self,
        models: Sequence[FairseqEncoderDecoderModel],
        linear: Frozen,
        sources: np.ndarray,
        select: Selector,
        temperature: float = 1.0,
    ) -> None:
        self.linear = linear
        self.select = select
        self.temperature = temperature
        self.device = next(models[0].parameters()).device
        aligned = _aligned(sources, models[0].encoder.padding_idx, self.device)
        self._decoders = [tree_decoder(model, aligned, linear, cached=True) for model in models]

    def extend(self, plan: NodePlan, wanted: np.ndarray, margins: np.ndarray | None = None) -> NextTokens:
        """Run N new nodes in one pass. Returns the best tokens after each, and the scores of those `wanted` [N, M].

        `margins` [N] say how far below a node's best token the search still needs exact values. A model may give minus
        infinity for the tokens beyond that. The probabilities of an ensemble are averaged.
        """
        is_cpu = self.device.type == "cpu"
        if is_cpu and 2 * len(plan.tokens) < plan.queries.size:  # a few long drafts have padded many short ones
            plan = plan.in_rows_of(QUERY_COLUMNS)
        nodes, (wanted_on_device,) = upload_nodes(plan, self.device, wanted)
        count = len(nodes.tokens)
        predictions = [decoder.extend(nodes, self.linear) for decoder in self._decoders]
        # Acting on the margins takes a look at the scores, for which a GPU would have to be waited for.
        usable_margins = torch.from_numpy(margins) if is_cpu and margins is not None else None
        block_size = _CPU_BLOCK if is_cpu else _GPU_BLOCK
        blocks = (
            self._log_probabilities(predictions, slice(start, start + block_size), usable_margins)
            for start in range(0, count, block_size)
        )
        return self.select(blocks, wanted_on_device)

    def _log_probabilities(self, predictions: Sequence[Predictions], block: slice, margins: Tensor | None) -> Tensor:
        if len(predictions) == 1:
            return predictions[0].log_probabilities(block, self.temperature, margins)
        # A token that one model rules out may be another's best, so an ensemble needs all values.
        return _ensemble_mean([member.log_probabilities(block, self.temperature, None) for member in predictions])


class PlainStepper:
    """`Stepper` for any fairseq model. It has no cache, and runs the model's own decoder over each whole path."""

    def __init__(
        self,
        models: Sequence[FairseqEncoderDecoderModel],
        sources: Tensor,
        pad: int,
        select: Selector,
        temperature: float = 1.0,
    ) -> None:
        self.models = models
        self.pad = pad
        self.select = select
        self.temperature = temperature
        self.device = sources.device
        self._tokens = np.empty(0, int)  # of each node
        lengths = (sources != pad).sum(1)
        self._encoder_outs = [model.encoder(sources, src_lengths=lengths) for model in models]

    def extend(self, plan: NodePlan, wanted: np.ndarray) -> NextTokens:
        """As `Stepper.extend`."""
        first_new = len(self._tokens)
        self._tokens = np.concatenate([self._tokens, plan.tokens])
        last_positions = plan.positions[plan.queries[:, -1:]]  # [R, 1]
        is_real = np.arange(plan.keys.shape[1]) <= last_positions  # [R, T]
        inputs, is_new = np.where(is_real, self._tokens[plan.keys], self.pad), is_real & (plan.keys >= first_new)
        parts = (slice(start, start + _PLAIN_PATHS) for start in range(0, len(inputs), _PLAIN_PATHS))
        blocks = (self._log_probabilities(plan.owners[part], inputs[part], is_new[part]) for part in parts)
        return self.select(blocks, torch.from_numpy(wanted).to(self.device))

    def _log_probabilities(self, owners: np.ndarray, paths: np.ndarray, is_new: np.ndarray) -> Tensor:
        """What follows each new node of some `paths` [R, T]."""
        width = (paths != self.pad).sum(1).max()
        order, inputs, wanted = upload(self.device, owners, paths[:, :width], np.flatnonzero(is_new[:, :width]))
        members = []
        for model, encoder_out in zip(self.models, self._encoder_outs, strict=True):
            if isinstance(encoder_out, dict):
                encoder_out = dict(encoder_out)  # fconv reorders it in place
            logits, *rest = model.decoder(inputs, encoder_out=model.encoder.reorder_encoder_out(encoder_out, order))
            scores = model.get_normalized_probs((logits / self.temperature, *rest), log_probs=True)
            members.append(scores.flatten(0, 1)[wanted].float())
        return _ensemble_mean(members)
