"""The part of the task that fairseq-generate and fairseq-interactive use."""

import logging
import math
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationTask

from ..combining.choosers import Chooser, by_language_model, by_level, by_softmax
from ..combining.consensus import Consensus
from ..corpus import Record
from ..decoding.beam import MAX_LEN_A, MAX_LEN_B, adapt, forget_beam
from ..decoding.generator import GuidedGenerator, Options
from ..decoding.levels import at_levels, rerank
from ..decoding.noise import NoisyBeamSearch
from ..decoding.printing import Hypotheses, Printer
from ..errors import InputError
from ..models import AnchoredBert
from ..network.precision import autocast, product_dtype
from ..network.tree.network import is_supported
from ..network.vocabulary import Vocabulary
from .config import MultirefTaskConfig

logger = logging.getLogger(__name__)

_MAX_EDIT_BIAS = 5
# Options that only fairseq's own generator has.
_BEAM_ONLY = [
    "constraints",
    "diverse_beam_groups",
    "diversity_rate",
    "lm_path",
    "match_source_len",
    "no_repeat_ngram_size",
    "print_alignment",
    "retain_dropout",
    "sampling",
    "score_reference",
]


class CorrectionTask(TranslationTask):
    cfg: MultirefTaskConfig

    def __init__(self, cfg: MultirefTaskConfig, vocabulary: Vocabulary) -> None:
        super().__init__(cfg, vocabulary.source, vocabulary.target)
        self.vocabulary = vocabulary
        self._printer: Printer | None = None
        self._nbest, self._sampling = 1, False
        self._records: Sequence[Record] | None = None  # of the set that fairseq-generate decodes
        self._chooser: Chooser | None = None

    @property
    def level(self) -> int | None:
        """The edit level to decode at. None for a model without levels."""
        levels, asked = self.vocabulary.levels, self.cfg.edit_level
        if asked is not None and not (levels and asked in levels.numbers):
            offered = f"levels 1 to {levels.numbers[-1]}" if levels else "no edit levels"
            raise InputError(f"--edit-level {asked}: the model has {offered}")
        return asked or self.vocabulary.default_level

    def _build_chooser(self) -> Chooser | None:
        cfg, levels, level = self.cfg, self.vocabulary.levels, self.level
        if (cfg.rerank == "lm") != bool(cfg.rerank_lm):
            raise InputError("--rerank lm and --rerank-lm FILE go together")
        if not (cfg.rerank or cfg.candidates):
            return None
        if not (levels and level):
            raise InputError(f"--{'rerank' if cfg.rerank else 'candidates'} needs a model with edit levels")
        if cfg.rerank and cfg.edit_level:
            raise InputError("--rerank decodes at every level; leave --edit-level out")
        if cfg.rerank_lm:
            return by_language_model(cfg.rerank_lm, levels.chinese)
        if cfg.rerank == "consensus":
            return Consensus(levels.chinese, cfg.consensus_threshold)
        return by_softmax if cfg.rerank else by_level(level)

    def _set_edit_bias(self, models: list[Any]) -> None:
        if not all(isinstance(model, AnchoredBert) for model in models):
            raise InputError("--edit-bias needs an anchored_bert model; for others, train with edit levels")
        if not abs(self.cfg.edit_bias) <= _MAX_EDIT_BIAS:
            raise InputError(f"--edit-bias must be from -{_MAX_EDIT_BIAS} to {_MAX_EDIT_BIAS}")
        for model in models:
            model.decoder.pointer.edit_bias = self.cfg.edit_bias

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> Any:
        self._chooser = self._chooser or self._build_chooser()
        if self.cfg.edit_bias:
            self._set_edit_bias(models)
        given = {field.name: getattr(args, field.name) for field in fields(Options) if hasattr(args, field.name)}
        rejoined = self.cfg.rerank == "consensus" or bool(self.cfg.candidates)
        options = Options(**given, max_regret=self.cfg.max_regret, rejoined=rejoined)
        stock_limit = (options.max_len_a, options.max_len_b) == (GenerationConfig.max_len_a, GenerationConfig.max_len_b)
        if stock_limit and not self.cfg.length_limit_given:
            options = replace(options, max_len_a=MAX_LEN_A, max_len_b=MAX_LEN_B)
        self._nbest, self._sampling = options.nbest, getattr(args, "sampling", False)
        if self._takes_guided(models, args, options):
            return GuidedGenerator(models, self.vocabulary, product_dtype(self.cfg.precision, models[0]), options)
        for model in models:
            forget_beam(model)
        generator = super().build_generator(models, args, **kwargs)
        if hasattr(generator, "search"):  # not with --score-reference
            adapt(generator, options.max_len_a, options.max_len_b, self.vocabulary.never_written)
        if beta := self.cfg.noise_beta:
            generator.search = NoisyBeamSearch(self.tgt_dict, options.max_len_a, options.max_len_b, beta, self.cfg.seed)
        return generator

    def _takes_guided(self, models: list[Any], args: Any, options: Options) -> bool:
        defaults = {name: getattr(GenerationConfig, name) for name in _BEAM_ONLY}
        others = [f"--{name.replace('_', '-')}" for name, off in defaults.items() if getattr(args, name, off) != off]
        asked, supported = self.cfg.search == "guided", all(map(is_supported, models))
        if min(options.beam, options.nbest, options.temperature) <= 0 or not options.max_regret >= 0:
            raise InputError("--beam, --nbest and --temperature must be above 0, and --max-regret at least 0")
        if self.cfg.noise_beta:
            if others or not 0 < self.cfg.noise_beta < math.inf:
                raise InputError("--noise-beta takes a number from 0 up, and plain beam search")
            others = ["--noise-beta"]
        if asked and others:
            raise InputError(f"--search guided doesn't support {', '.join(others)}")
        if asked and not supported:
            logger.warning("guided search needs a stock Transformer, a BART or anchored_bert; using beam search")
        guided = supported and (asked or options.beam == 1) and not others
        if self.cfg.precision == "int8" and not guided:
            raise InputError(
                "--precision int8 needs --search guided or --beam 1, on a Transformer, BART or anchored_bert"
            )
        return guided

    def build_bpe(self, args: Any) -> Any:
        if self.vocabulary.tokenizer is None:
            return super().build_bpe(args)
        self._printer = Printer(self.vocabulary, self._nbest, self.cfg.candidates, keep_repeats=self._sampling)
        return self._printer

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[Any], list[int]]:
        tokens, _ = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        if self.vocabulary.bos:
            tokens = [torch.cat([ids.new_tensor([self.src_dict.bos()]), ids]) for ids in tokens]
        if self._printer:
            self._printer.note_typed(lines, tokens)
        return tokens, [len(ids) + bool(self.vocabulary.levels) for ids in tokens]

    def _search(self, generator: Any, models: list[Any], batch: dict[str, Any]) -> Hypotheses:
        batch = {key: value for key, value in batch.items() if key != "id"}  # so that the search numbers the rows
        return super().inference_step(generator, models, batch, batch["prefix_tokens"], batch["constraints"])

    def inference_step(
        self,
        generator: Any,
        models: list[Any],
        sample: dict[str, Any],
        prefix_tokens: Any = None,
        constraints: Any = None,
    ) -> Hypotheses:
        sources = sample["net_input"]["src_tokens"]
        if self.vocabulary.bos and prefix_tokens is None:
            prefix_tokens = sources.new_full((len(sources), 1), self.tgt_dict.bos())
        batch = sample | {"prefix_tokens": prefix_tokens, "constraints": constraints}
        with autocast(self.cfg.precision, models[0]):
            if self._chooser:
                hypotheses = rerank(
                    partial(self._search, generator, models), batch, self._chooser, models, self.vocabulary
                )
            else:
                level = self.level
                hypotheses = self._search(
                    generator, models, at_levels(batch, [level], self.vocabulary) if level else batch
                )
        if self._printer:
            self._printer.note_batch(sample, hypotheses, self._records)
        return hypotheses
