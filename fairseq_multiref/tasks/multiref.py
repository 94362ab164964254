"""The fairseq task. It answers fairseq's calls, and leaves the work to `training` and `decoding`."""

import gc
import itertools
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from fairseq import utils
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.data import data_utils
from fairseq.models import ARCH_CONFIG_REGISTRY
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask
from omegaconf import DictConfig, open_dict

from ..compat.checkpoints import patience
from ..criterions import MultirefCriterion
from ..decoding.commands import CommandGenerator, TypedDataset
from ..decoding.decoder import Decoder
from ..decoding.printing import Printer
from ..errors import InputError
from ..network.checkpoints import WithoutInitialisation, model_settings, read_checkpoint
from ..network.direction import languages_are_reversed
from ..network.metadata import Metadata, SourceLengths
from ..network.precision import autocast
from ..network.pretrained.architecture import settings_to_adopt
from ..network.vocabulary import Vocabulary
from ..training.data.dataset import MultiTargetDataset
from ..training.data.groups import Groups
from ..training.data.pairs import Pairs
from ..training.source_dropout import drop_source
from ..training.validation import SCORE_KEYS, DevSet
from .config import MultirefTaskConfig, check_config, generation_options, validation_options
from .starting import accept_weights_without_levels, adopt_vocabulary, check_start, starting_checkpoint


@register_task("multiref", dataclass=MultirefTaskConfig)
class MultirefTask(TranslationTask):
    """Translation from a learner's sentence to its corrections, of which there may be several.

    The configuration alone says what the task is for: fairseq-generate and fairseq-interactive give it a --path.
    """

    cfg: MultirefTaskConfig

    def __init__(self, cfg: MultirefTaskConfig, vocabulary: Vocabulary) -> None:
        super().__init__(cfg, vocabulary.source, vocabulary.target)
        self.vocabulary = vocabulary
        self.metadata = Metadata(reverse=languages_are_reversed(cfg.source_lang, cfg.target_lang))
        self.dev_sets: dict[str, DevSet] = {}
        self._printer = Printer(vocabulary, cfg.candidates)

    @classmethod
    def setup_task(cls, cfg: MultirefTaskConfig, **kwargs: Any) -> Self:
        check_config(cfg)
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

    @cached_property
    def references(self) -> str | None:
        """Which of a source's references the loss uses: all, concat or closest. None in the commands that decode."""
        if self.cfg.model_path:
            return None
        grouped = issubclass(CRITERION_REGISTRY[self.cfg.criterion], MultirefCriterion)
        if self.cfg.references is None:
            return "all" if grouped else "concat"
        if self.cfg.references == "all" and not grouped:
            raise InputError("--references all needs --criterion multiref_avg, multiref_min or multiref_two_stage")
        return str(self.cfg.references)

    @property
    def _only_decodes(self) -> bool:
        return self.references is None

    # Checkpoints and models

    def state_dict(self) -> dict[str, Any]:
        return self.vocabulary.task_state | self.metadata.task_state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """fairseq calls this for each checkpoint that it loads to decode or validate."""
        adopt_vocabulary(self.vocabulary, Vocabulary.from_task_state(state_dict, "the checkpoint"), "the checkpoint")
        stored = Metadata.from_task_state(state_dict)
        self.metadata = replace(stored, reverse=stored.reverse or self.metadata.reverse)

    def get_checkpoint_dict(self) -> dict[str, Any]:
        return {type(self).__name__: {"patience": patience()}}

    def set_checkpoint_dict(self, state: dict[str, Any]) -> None:
        if not (self.cfg.reset_optimizer or self.cfg.reset_meters):
            patience().update(state["patience"])

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        needs_namespace = isinstance(cfg, DictConfig) and cfg._name in ARCH_CONFIG_REGISTRY  # hydra gives none
        args = Namespace(**{"task": "multiref", **cfg}) if needs_namespace else cfg
        start = None if from_checkpoint else starting_checkpoint(self.cfg)
        if start:
            state = read_checkpoint(start)
            check_start(self.cfg, self.vocabulary, state, start)
            self.metadata = replace(self.metadata, lengths=Metadata.of_checkpoint(state).lengths)
            if isinstance(args, Namespace):
                vars(args).update(settings_to_adopt(vars(args), model_settings(state), start))
        if not from_checkpoint and self.cfg.edit_level is not None:
            self.vocabulary.check_level(self.cfg.edit_level)
            self.vocabulary.default_level = self.cfg.edit_level

        with WithoutInitialisation() if from_checkpoint else nullcontext():
            model = super().build_model(args, from_checkpoint)
        if start and self.vocabulary.levels:
            accept_weights_without_levels(model, self.vocabulary.level_ids)
        if needs_namespace:
            with open_dict(cfg):
                cfg.update(vars(args))
        return model

    # Data

    def _load_pairs(self, split: str, epoch: int, combine: bool) -> list[Pairs]:
        """With `combine`, the numbered shards follow: train1, train2 and so on."""
        folders = utils.split_paths(self.cfg.data)
        folder = folders[(epoch - 1) % len(folders)] if split == self.cfg.train_subset else folders[0]
        langs = self.cfg.source_lang, self.cfg.target_lang
        impl = str(self.cfg.dataset_impl) if self.cfg.dataset_impl else None
        shards = []
        for number in itertools.count() if combine else [0]:
            pairs = Pairs.load(folder, f"{split}{number or ''}", langs, self.vocabulary, impl)
            if pairs is None:
                break
            shards.append(pairs)
        if not shards:
            raise InputError(f"{folder} has no {split} set")
        return shards

    def _group(self, pairs: Pairs, is_training_set: bool) -> Groups:
        if self._only_decodes:
            return pairs.for_decoding()
        groups = pairs.for_training(self.cfg.keep_unchanged_references) if is_training_set else pairs.for_validation()
        if is_training_set and self.references == "closest":
            return pairs.only_closest(groups)
        return groups if self.references == "all" else Groups.singles(groups.rows)

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any) -> None:
        is_training_set = split == self.cfg.train_subset
        all_pairs = self._load_pairs(split, epoch, combine)
        shards = [(pairs, self._group(pairs, is_training_set)) for pairs in all_pairs]
        if len(shards) > 1 and is_training_set:
            shards += shards[:1] * (self.cfg.upsample_primary - 1)
        self.datasets[split] = dataset = MultiTargetDataset(
            shards,
            left_pad_source=self.cfg.left_pad_source,
            seed=self.cfg.seed,
            decoding=self._only_decodes,
            count_sources=self.cfg.count_source_tokens and is_training_set,
        )
        if self._only_decodes:
            self._printer.records = all_pairs[0].records
        elif is_training_set:
            lengths = SourceLengths.of(dataset.source_sizes - self.vocabulary.added_tokens, self.metadata.lengths)
            self.metadata = replace(self.metadata, lengths=lengths)
        else:
            self._add_dev_set(split, all_pairs)

    def _add_dev_set(self, split: str, shards: list[Pairs]) -> None:
        offered_keys = []
        if self.cfg.eval_metric:
            if len(shards) > 1:
                raise InputError("--eval-metric scores one dev set at a time; name each in --valid-subset")
            options = validation_options(self.cfg)
            is_first = next(iter(self.dev_sets), split) == split
            self.dev_sets[split] = DevSet(
                shards[0],
                self.cfg.eval_metric,
                make_decoder=lambda model: Decoder([model], self.vocabulary, options, self.metadata),
                picks_level=is_first and options.edit_level is None and not options.reranks,
            )
            offered_keys = self.dev_sets[split].keys
        best = self.cfg.best_checkpoint_metric
        if best in SCORE_KEYS and best not in offered_keys:
            raise InputError(f"--best-checkpoint-metric {best} needs an --eval-metric that reports it")

    def get_batch_iterator(self, dataset: Any, *rest: Any, num_shards: int = 1, shard_id: int = 0, **named: Any) -> Any:
        """Decoding shards by sentence. fairseq shards by batch, and fairseq-generate crashes on a shard without one."""
        if self._only_decodes and num_shards > 1:
            dataset.keep_every(num_shards, first=shard_id)
            num_shards, shard_id = 1, 0
        return super().get_batch_iterator(dataset, *rest, num_shards=num_shards, shard_id=shard_id, **named)

    @property
    def _splits_long_lines(self) -> bool:
        """Whether this command cuts lines into parts, so that no line is too long for the model."""
        cfg = self.cfg
        needs_whole_lines = cfg.score_reference or cfg.prefix_size > 0 or cfg.constraints or cfg.print_alignment
        can_split = self._only_decodes and self.vocabulary.tokenizer is not None and not needs_whole_lines
        return can_split and cfg.split_sentences != "never"

    def filter_indices_by_size(
        self, indices: np.ndarray, dataset: Any, max_positions: Any = None, ignore_invalid_inputs: bool = False
    ) -> np.ndarray:
        if self._splits_long_lines:
            return indices
        _, too_long = dataset.filter_indices_by_size(indices, max_positions)
        if too_long and not ignore_invalid_inputs:
            first = min(too_long)
            is_stored = isinstance(dataset, MultiTargetDataset)
            where = f"{dataset.shards[0][0].name}: sentence {first + 1}" if is_stored else "a line"
            raise InputError(
                f"{where} has {max(dataset.size(first))} tokens, over the model's limit of {min(max_positions)}; "
                "split it, or give --skip-invalid-size-inputs-valid-test"
            )
        indices = super().filter_indices_by_size(indices, dataset, max_positions, ignore_invalid_inputs)
        if len(indices) == 0 and not self._only_decodes:
            raise InputError(f"no sentence is within the limit of {min(max_positions)} tokens")
        return indices

    # Training

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        criterion = super().build_criterion(cfg, from_checkpoint)
        forward = criterion.forward

        def forward_under_autocast(model: Any, *rest: Any, **named: Any) -> Any:
            """Only the forward pass: torch advises against autocast in the backward pass."""
            with autocast(self.cfg.precision, model):
                return forward(model, *rest, **named)

        criterion.forward = forward_under_autocast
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

    # Decoding

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> CommandGenerator:
        if self.cfg.candidates and not self.vocabulary.levels:
            raise InputError("--candidates needs a model with edit levels")
        decoder = Decoder(models, self.vocabulary, generation_options(self.cfg, args, kwargs), self.metadata)
        if self.cfg.model_path:
            gc.freeze()  # torch and fairseq leave a million objects, which every full collection would visit
        prints_text = bool(self.cfg.model_path) and self.vocabulary.tokenizer is not None
        return CommandGenerator(decoder, self._printer if prints_text else None)

    def build_bpe(self, args: Any) -> Any:
        if self.vocabulary.tokenizer is None:
            return super().build_bpe(args)
        self._printer.start()
        return self._printer

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[Any], list[int]]:
        with self._printer.noting_typed_lines():
            rows, _ = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        if self.vocabulary.bos:
            rows = [torch.cat([row.new_tensor([self.src_dict.bos()]), row]) for row in rows]
        room_for_level = 1 if self.vocabulary.levels else 0
        return rows, [len(row) + room_for_level for row in rows]

    def build_dataset_for_inference(self, src_tokens: Any, src_lengths: Any, constraints: Any = None) -> Any:
        dataset = super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
        return TypedDataset(dataset, self._printer) if self.cfg.model_path else dataset
