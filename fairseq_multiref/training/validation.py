"""Decoding a dev set during training, and scoring it as `multiref score` would."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from fairseq import utils

from ..decoding.beam import forget_beam
from ..decoding.printing import one_line
from ..errors import InputError
from ..files import write_text
from ..scoring import Scorer
from ..text.tokenization.restore import restore
from .data.dataset import MultiTargetDataset
from .data.pairs import Pairs

logger = logging.getLogger(__name__)


class DevSet:
    """The whole set is scored at once, in order: the choice of each reference depends on the totals so far."""

    def __init__(self, task: Any, pairs: Pairs) -> None:
        if not pairs.records or not task.vocabulary.tokenizer:
            raise InputError(f"--eval-metric needs the text of {pairs.name}; make the data-bin with `multiref prepare`")
        self.task, self.name = task, Path(pairs.name).name
        self.scorer = Scorer(pairs.records, task.cfg.eval_metric, pairs.name)
        self.sources = [one_line(record.source) for record in pairs.records]
        self.keys = ["gleu"] if self.scorer.metric.main == "gleu" else ["precision", "recall", "f"]
        self.dataset = MultiTargetDataset(
            [(pairs, pairs.for_decoding())], left_pad_source=task.cfg.left_pad_source, seed=0, decoding=True
        )
        logger.info(f"{self.name}, left unchanged, scores {self._score(self.sources)} ({self.scorer.signature})")

    def _score(self, texts: list[str]) -> dict[str, float]:
        def refuse(index: int, cause: str) -> None:
            logger.warning(f"{self.name}: output {index + 1} counts as unchanged: {cause}")

        values = self.scorer.score_unchecked(texts, refuse).values
        return {key: values[key] for key in [*self.keys, "edit_rate"]}

    def _decode(self, trainer: Any) -> dict[int, str]:
        """This process's share. A source over the model's limit, if the user lets it pass, is left out."""
        model, vocabulary, limits = trainer.get_model().eval(), self.task.vocabulary, trainer.cfg.dataset
        positions = utils.resolve_max_positions(self.task.max_positions(), model.max_positions())
        indices, _ = self.dataset.filter_indices_by_size(self.dataset.ordered_indices(), positions)
        batches = self.dataset.batch_by_size(indices, limits.max_tokens_valid, limits.batch_size_valid)
        generator = self.task.build_generator([model], Namespace(beam=self.task.cfg.eval_beam))
        texts = {}
        for batch in batches[trainer.data_parallel_rank :: trainer.data_parallel_world_size]:
            sample = self.dataset.collater([self.dataset[index] for index in batch])
            sample = utils.apply_to_sample(lambda tensor: tensor.to(trainer.device), sample)
            for index, (best, *_) in zip(
                sample["id"].tolist(), self.task.inference_step(generator, [model], sample), strict=True
            ):
                texts[index] = restore(
                    self.sources[index], vocabulary.pieces(best["tokens"].tolist()), vocabulary.tokenizer
                )
        forget_beam(model)
        return texts

    def _outputs(self, trainer: Any) -> list[str]:
        shares = [self._decode(trainer)] * trainer.data_parallel_world_size
        if len(shares) > 1:
            torch.distributed.all_gather_object(shares, shares[0], trainer.data_parallel_process_group)
        outputs = {index: text for share in shares for index, text in share.items()}
        return [outputs.get(index, source) for index, source in enumerate(self.sources)]

    def evaluate(self, trainer: Any) -> dict[str, float]:
        """Unless the user names a level or a chooser, all levels are tried, and the best becomes the default."""
        cfg, vocabulary = self.task.cfg, self.task.vocabulary
        picks = (
            vocabulary.levels and not (cfg.edit_level or cfg.rerank) and self is next(iter(self.task.dev_sets.values()))
        )
        trials = []
        for level in vocabulary.levels.numbers if picks else [vocabulary.default_level]:
            vocabulary.default_level = level
            texts = self._outputs(trainer)
            trials.append((self._score(texts), level, texts))
        scores, vocabulary.default_level, texts = max(trials, key=lambda trial: trial[0][self.scorer.metric.main])
        if trainer.is_data_parallel_master:
            path = Path(trainer.cfg.checkpoint.save_dir, f"{self.name}.{trainer.get_num_updates()}.txt")
            write_text(path, "".join(text + "\n" for text in texts))
        return scores | ({"edit_level": vocabulary.default_level} if vocabulary.levels and not cfg.rerank else {})
