"""Decoding a dev set during training, and scoring it as `multiref score` would."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from fairseq.trainer import Trainer

from ..decoding.decoder import Decoder
from ..decoding.printing import one_line
from ..errors import InputError
from ..files import write_text
from ..scoring import Scorer
from .data.pairs import Pairs

logger = logging.getLogger(__name__)

_EDIT_KEYS, _GLEU_KEYS = ["precision", "recall", "f"], ["gleu"]
SCORE_KEYS = _EDIT_KEYS + _GLEU_KEYS  # what --best-checkpoint-metric may name, given an --eval-metric


class _Trial(NamedTuple):
    """The dev set, decoded at one edit level."""

    level: int | None
    outputs: list[str]
    scores: dict[str, float]


class DevSet:
    """A dev set for --eval-metric. It is scored at once, in order: each reference is chosen by the totals so far.

    Args:
        pairs: the set, as the data-bin has it.
        metric: a metric or preset of `multiref score`.
        make_decoder: gives a decoder for the model in its present state.
        picks_level: whether to try all edit levels, and make the best one the model's default.
    """

    def __init__(
        self, pairs: Pairs, metric: str, make_decoder: Callable[[torch.nn.Module], Decoder], picks_level: bool
    ) -> None:
        if not pairs.records or not pairs.vocabulary.tokenizer:
            raise InputError(f"--eval-metric needs the text of {pairs.name}; make the data-bin with `multiref prepare`")
        self.name, self._make_decoder, self._picks_level = Path(pairs.name).name, make_decoder, picks_level
        self.scorer = Scorer(pairs.records, metric, pairs.name)
        self.sources = [one_line(record.source) for record in pairs.records]
        self.keys = _GLEU_KEYS if self.scorer.metric.main == "gleu" else _EDIT_KEYS
        logger.info(f"{self.name}, left unchanged, scores {self._score(self.sources)} ({self.scorer.signature})")

    def _score(self, outputs: list[str]) -> dict[str, float]:
        def warn(index: int, cause: str) -> None:
            logger.warning(f"{self.name}: output {index + 1} counts as unchanged: {cause}")

        values = self.scorer.score_unchecked(outputs, warn).values
        return {key: values[key] for key in [*self.keys, "edit_rate"]}

    def _decode(self, decoder: Decoder, trainer: Trainer) -> list[str]:
        """Each process decodes a share. A source that is too long for the model, and isn't split, stays as it is."""
        indices = list(range(trainer.data_parallel_rank, len(self.sources), trainer.data_parallel_world_size))
        if decoder.options.split_sentences == "never":
            indices = [index for index in indices if decoder.can_take(self.sources[index])]
        lines = decoder.decode_lines([self.sources[index] for index in indices])
        own_share = {index: (line.text, line.fallbacks) for index, line in zip(indices, lines, strict=True)}

        shares = [own_share] * trainer.data_parallel_world_size
        if len(shares) > 1:
            torch.distributed.all_gather_object(shares, own_share, trainer.data_parallel_process_group)
        outputs, lines_with_fallbacks = list(self.sources), 0
        for share in shares:
            for index, (text, fallbacks) in share.items():
                outputs[index] = text
                if fallbacks:
                    lines_with_fallbacks += 1
        if lines_with_fallbacks:
            logger.info(
                f"{self.name}: kept the source where an output ran away or stopped early, "
                f"in {lines_with_fallbacks:,} of {len(outputs):,} lines"
            )
        return outputs

    def evaluate(self, trainer: Trainer) -> dict[str, float]:
        """Decode the set with the trainer's model, write the outputs beside the checkpoints, and give the scores."""
        decoder = self._make_decoder(trainer.get_model())
        vocabulary, decoders = decoder.vocabulary, [decoder]
        if self._picks_level and vocabulary.levels:
            decoders = [decoder.with_options(edit_level=level) for level in vocabulary.levels.numbers]
        trials = []
        for level_decoder in decoders:
            outputs = self._decode(level_decoder, trainer)
            trials.append(_Trial(level_decoder.level, outputs, self._score(outputs)))
        best = max(trials, key=lambda trial: trial.scores[self.scorer.metric.main])
        vocabulary.default_level = best.level

        if trainer.is_data_parallel_master:
            path = Path(trainer.cfg.checkpoint.save_dir, f"{self.name}.{trainer.get_num_updates()}.txt")
            write_text(path, "".join(text + "\n" for text in best.outputs))
        if best.level is None or decoder.options.reranks:
            return best.scores
        return best.scores | {"edit_level": best.level}
