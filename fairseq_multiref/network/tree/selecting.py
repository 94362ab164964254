"""From each node's log-probabilities over the whole vocabulary to the few values that a search reads."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_BLOCK = 128  # of the vocabulary, in `top_choices`


class NextTokens(NamedTuple):
    """What could follow each of N nodes, in the host's arrays."""

    tokens: np.ndarray  # [N, K], the best first
    scores: np.ndarray  # [N, K], their log-probabilities
    wanted_scores: np.ndarray  # [N, M], those of the tokens that the search asked for


def top_choices(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`scores.topk(k)` for scores [nodes, vocabulary].

    That is slow over a large vocabulary. The k best tokens must be in the k blocks with the largest maxima, or in the
    incomplete block at the end, so this looks only there.
    """
    rows, size = scores.shape
    if size < 4 * k * _BLOCK:
        return scores.topk(min(k, size))
    best_blocks = scores.unfold(1, _BLOCK, _BLOCK).amax(2).topk(k).indices
    in_blocks = (best_blocks[:, :, None] * _BLOCK + torch.arange(_BLOCK, device=scores.device)).flatten(1)
    at_end = torch.arange(size - size % _BLOCK, size, device=scores.device).expand(rows, -1)
    columns = torch.cat([in_blocks, at_end], 1)
    best_scores, indices = scores.gather(1, columns).topk(k)
    return best_scores, columns.gather(1, indices)


class Selector:
    """Picks the `count` best tokens at each node, apart from those that are `never_written`.

    As in fairseq's generator, `unkpen` is subtracted from the score of the token `unk`.
    """

    def __init__(self, count: int, never_written: Sequence[int], unk: int, unkpen: float, device: torch.device) -> None:
        self.count, self.unk, self.unkpen = count, unk, unkpen
        self._never_written = torch.tensor(never_written, device=device)

    def __call__(self, blocks: Iterable[Tensor], wanted: Tensor) -> NextTokens:
        """Select from N nodes' log-probabilities, which come in `blocks` [nodes, vocabulary] and are overwritten.

        The tokens `wanted` [N, M] get their scores in any case. All results are read back from the device at once.
        """
        rows, done = [], 0
        for lprobs in blocks:
            if self.unkpen:
                lprobs[:, self.unk] -= self.unkpen
            wanted_scores = lprobs.gather(1, wanted[done : done + len(lprobs)])
            scores, tokens = top_choices(lprobs.index_fill_(1, self._never_written, -math.inf), self.count)
            rows.append(torch.cat([tokens.double(), scores.double(), wanted_scores.double()], 1))
            done += len(lprobs)
        count = tokens.shape[1]
        best, best_scores, others = np.split(torch.cat(rows).cpu().numpy(), [count, 2 * count], axis=1)
        return NextTokens(best.astype(np.int64), best_scores, others)
