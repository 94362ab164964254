"""The fairseq task, which joins the dataset, the criteria and decoding."""

import itertools
from pathlib import Path
from typing import Any, Self

import numpy as np
from fairseq import utils
from fairseq.data import data_utils
from fairseq.tasks import register_task

from ..criterions import MultirefCriterion
from ..errors import InputError
from ..network.precision import autocast
from ..network.vocabulary import Vocabulary
from ..training.data.dataset import MultiTargetDataset
from ..training.data.groups import Groups
from ..training.data.pairs import Pairs
from ..training.source_dropout import drop_source
from ..training.validation import DevSet
from .config import UNSUPPORTED, MultirefTaskConfig
from .loading import LoadingTask


@register_task("multiref", dataclass=MultirefTaskConfig)
class MultirefTask(LoadingTask):
    def __init__(self, cfg: MultirefTaskConfig, vocabulary: Vocabulary) -> None:
        super().__init__(cfg, vocabulary)
        self.references: str | None = None  # stays None in the commands that only decode
        self.dev_sets: dict[str, DevSet] = {}

    @classmethod
    def setup_task(cls, cfg: MultirefTaskConfig, **kwargs: Any) -> Self:
        if given := [f"--{name.replace('_', '-')}" for name in UNSUPPORTED if getattr(cfg, name)]:
            raise InputError(f"the multiref task doesn't support {', '.join(given)}; --task translation does")
        if not 0 <= cfg.source_dropout < 1:
            raise InputError(f"--source-dropout must be at least 0 and below 1, not {cfg.source_dropout}")
        folders = utils.split_paths(cfg.data or "")
        if not Path(folders[0]).is_dir():
            raise InputError(f"{cfg.data}: no such data-bin folder")
        if cfg.source_lang is None or cfg.target_lang is None:
            cfg.source_lang, cfg.target_lang = data_utils.infer_language_pair(folders[0])
        vocabulary = Vocabulary.from_data_bin(folders[0], cfg.source_lang or "src", cfg.target_lang or "tgt")
        for folder in folders[1:]:
            if Path(folder, f"dict.{cfg.source_lang}.txt").exists():
                vocabulary.agree_with(Vocabulary.from_data_bin(folder, cfg.source_lang, cfg.target_lang), folder)
        return cls(cfg, vocabulary)

    # Data

    def _load_pairs(self, split: str, epoch: int, combine: bool) -> list[Pairs]:
        folders = utils.split_paths(self.cfg.data)
        folder = folders[(epoch - 1) % len(folders) if split == self.cfg.train_subset else 0]
        langs, impl = (self.cfg.source_lang, self.cfg.target_lang), self.cfg.dataset_impl
        names = (f"{split}{number or ''}" for number in (itertools.count() if combine else [0]))
        found = (Pairs.load(folder, name, langs, self.vocabulary, impl and str(impl)) for name in names)
        if not (shards := [pairs for pairs in itertools.takewhile(bool, found) if pairs]):
            raise InputError(f"{folder} has no {split} set")
        return shards

    def _group(self, pairs: Pairs, split: str) -> Groups:
        if self.references is None:
            self._records = pairs.records
            return pairs.for_decoding()
        training = split == self.cfg.train_subset
        groups = pairs.for_training(self.cfg.keep_unchanged_references) if training else pairs.for_validation()
        if training and self.references == "closest":
            return pairs.only_closest(groups)
        return groups if self.references == "all" else Groups.singles(groups.rows)

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any) -> None:
        shards = [(pairs, self._group(pairs, split)) for pairs in self._load_pairs(split, epoch, combine)]
        if len(shards) > 1 and split == self.cfg.train_subset:
            shards += shards[:1] * (self.cfg.upsample_primary - 1)
        self.datasets[split] = MultiTargetDataset(
            shards,
            left_pad_source=self.cfg.left_pad_source,
            seed=self.cfg.seed,
            decoding=self.references is None,
            count_sources=self.cfg.count_source_tokens and split == self.cfg.train_subset,
        )
        if self.references and split != self.cfg.train_subset:
            self._add_dev_set(split, [pairs for pairs, _ in shards])

    def _add_dev_set(self, split: str, shards: list[Pairs]) -> None:
        if self.cfg.eval_metric:
            if len(shards) > 1:
                raise InputError("--eval-metric scores one dev set at a time; name each in --valid-subset")
            self.dev_sets[split] = DevSet(self, shards[0])
        best, offered = self.cfg.best_checkpoint_metric, self.dev_sets[split].keys if self.dev_sets else []
        if best in ("precision", "recall", "f", "gleu") and best not in offered:
            raise InputError(f"--best-checkpoint-metric {best} needs an --eval-metric that reports it")

    def get_batch_iterator(self, dataset: Any, *rest: Any, num_shards: int = 1, shard_id: int = 0, **named: Any) -> Any:
        """Decoding shards by sentence. fairseq shards by batch, and fairseq-generate crashes on a shard without one."""
        if self.references is None and num_shards > 1:
            dataset.keep_every(num_shards, first=shard_id)
            num_shards, shard_id = 1, 0
        return super().get_batch_iterator(dataset, *rest, num_shards=num_shards, shard_id=shard_id, **named)

    def filter_indices_by_size(
        self, indices: np.ndarray, dataset: Any, max_positions: Any = None, ignore_invalid_inputs: bool = False
    ) -> np.ndarray:
        if not ignore_invalid_inputs and (long := dataset.filter_indices_by_size(indices, max_positions)[1]):
            where = f"{dataset.shards[0][0].name}: sentence {min(long) + 1}" if hasattr(dataset, "shards") else "a line"
            raise InputError(
                f"{where} has {max(dataset.size(min(long)))} tokens, over the model's limit of {min(max_positions)}; "
                "split it, or give --skip-invalid-size-inputs-valid-test"
            )
        indices = super().filter_indices_by_size(indices, dataset, max_positions, ignore_invalid_inputs)
        if not len(indices) and self.references:
            raise InputError(f"no sentence is within the limit of {min(max_positions)} tokens")
        return indices

    # Training

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        criterion = super().build_criterion(cfg, from_checkpoint)
        grouped = isinstance(criterion, MultirefCriterion)
        self.references = str(self.cfg.references or ("all" if grouped else "concat"))
        if self.references == "all" and not grouped:
            raise InputError("--references all needs --criterion multiref_avg, multiref_min or multiref_two_stage")
        for option, given in (
            ("--candidates", self.cfg.candidates),
            ("--precision int8", self.cfg.precision == "int8"),
            ("--edit-bias", self.cfg.edit_bias),
        ):
            if given:
                raise InputError(f"{option} is for decoding only")
        if self.cfg.edit_level is not None:
            self.vocabulary.default_level = self.level
        # Around the forward pass alone: torch advises against autocast in the backward pass.
        forward = criterion.forward

        def mixed_forward(model: Any, *rest: Any, **named: Any) -> Any:
            with autocast(self.cfg.precision, model):
                return forward(model, *rest, **named)

        criterion.forward = mixed_forward
        return criterion

    def train_step(
        self, sample: Any, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Any:
        criterion.updates = update_num
        if self.cfg.source_dropout:
            sample = drop_source(sample, model, self.vocabulary, self.cfg.source_dropout)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad=ignore_grad)

    def valid_step(self, sample: Any, model: Any, criterion: Any) -> Any:
        criterion.updates = getattr(model, "updates_done", 0)  # see compat/stages.py
        return super().valid_step(sample, model, criterion)
