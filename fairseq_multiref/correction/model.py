"""A checkpoint, ready to decode."""

from argparse import Namespace
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.data.data_utils import batch_by_size, collate_tokens

from ..decoding.levels import at_levels
from ..errors import InputError
from ..network.gpu import refuse_unusable_gpu
from ..network.pretrained.loading import load_model
from ..network.tree.network import is_supported
from ..tasks.config import SearchKind
from .outputs import Output

LONGEST = 200  # pieces. Models are tuned on sentences, and lose their way long before they run out of positions.
_CPU_TOKENS, _GPU_TOKENS = 1000, 4000  # in a batch
_PROBE = "However I think it is true", "However , I think it is true .", "However, I think it is true."


def _device(name: str | None) -> torch.device:
    if name is None:
        refuse_unusable_gpu("--device cpu")
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"there is no device {name!r} here; try cpu or cuda") from None
    return device


class Model:
    def __init__(self, path: str | Path, device: str | None, beam: int, **options: Any) -> None:
        """`options` are the task's."""
        self._device = _device(device)
        self._task, model = load_model(path, **options)
        self._models, self._vocabulary = [model.to(self._device)], self._task.vocabulary
        assert self._vocabulary.tokenizer
        self.tokenizer = self._vocabulary.tokenizer
        self._task.cfg.search = SearchKind(
            "guided" if is_supported(model) and not self._task.cfg.noise_beta else "beam"
        )
        self._generator = self._task.build_generator(self._models, Namespace(beam=beam))
        sources, targets = model.max_positions()
        # Three places are for <s>, a level and </s>. An output needs room to grow.
        self.longest = min(LONGEST, sources - 3, int(0.8 * targets) - 2)

    def _padded(self, texts: Sequence[str], **how: bool) -> torch.Tensor:
        rows = [torch.tensor(self._vocabulary.ids(text)) for text in texts]
        return collate_tokens(rows, self._vocabulary.source.pad(), **how).to(self._device)

    def _sample(self, texts: Sequence[str]) -> dict[str, Any]:
        tokens = self._padded(texts, left_pad=True)
        return {"net_input": {"src_tokens": tokens, "src_lengths": (tokens != self._vocabulary.source.pad()).sum(1)}}

    @cached_property
    @torch.no_grad()
    def is_tokenized(self) -> bool:
        """Whether it learnt from tokenized English. No checkpoint says, so see how it would punctuate a sentence."""
        sample, level = self._sample(_PROBE[:1] * 2), self._task.level
        inputs = (at_levels(sample, [level], self._vocabulary) if level else sample)["net_input"]
        targets, shifted = self._padded(_PROBE[1:]), self._padded(_PROBE[1:], move_eos_to_beginning=True)
        model = self._models[0]
        scores = model.get_normalized_probs(model(**inputs, prev_output_tokens=shifted), log_probs=True)
        pad = self._vocabulary.target.pad()
        apart, attached = F.nll_loss(scores.transpose(1, 2), targets, ignore_index=pad, reduction="none").sum(1)
        return bool(apart < attached)

    def _output(self, hypothesis: dict[str, Any]) -> Output:
        tokens, (*scores, last) = hypothesis["tokens"].tolist(), hypothesis["positional_scores"].tolist()
        written = [score for token, score in zip(tokens, scores, strict=False) if self._vocabulary.pieces([token])]
        return Output(self._vocabulary.pieces(tokens), [*written, last])

    def decode(self, texts: Sequence[str]) -> list[Output]:
        """The best output for each, in order."""
        sizes = [len(self._vocabulary.ids(text)) for text in texts]
        order = sorted(range(len(texts)), key=sizes.__getitem__)
        budget = _CPU_TOKENS if self._device.type == "cpu" else _GPU_TOKENS
        outputs: dict[int, Output] = {}
        for batch in batch_by_size(order, sizes.__getitem__, max_tokens=budget):
            found = self._task.inference_step(self._generator, self._models, self._sample([texts[at] for at in batch]))
            outputs.update(zip(batch, (self._output(best) for best, *_ in found), strict=True))
        return [outputs[index] for index in range(len(texts))]
