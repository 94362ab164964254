"""The part of the task that fairseq-generate and fairseq-interactive use."""

from typing import Any

import torch
from fairseq import search
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationTask

from ..data.pairs import Pairs
from ..data.vocabulary import Vocabulary
from ..decoding.beam import MAX_LEN_A, MAX_LEN_B, LimitedBeamSearch, forget_beam
from ..decoding.printing import Hypotheses, Printer
from ..precision import autocast
from .config import MultirefTaskConfig


class CorrectionTask(TranslationTask):
    cfg: MultirefTaskConfig

    def __init__(self, cfg: MultirefTaskConfig, vocabulary: Vocabulary) -> None:
        super().__init__(cfg, vocabulary.source, vocabulary.target)
        self.vocabulary = vocabulary
        self._printer: Printer | None = None
        self._nbest = 1
        self._decoded: Pairs | None = None

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> Any:
        self._nbest = getattr(args, "nbest", 1)
        for model in models:
            forget_beam(model)
        generator = super().build_generator(models, args, **kwargs)
        if not hasattr(generator, "search"):  # --score-reference
            return generator
        if (generator.max_len_a, generator.max_len_b) == (GenerationConfig.max_len_a, GenerationConfig.max_len_b):
            generator.max_len_a, generator.max_len_b = MAX_LEN_A, MAX_LEN_B
        if type(generator.search) is search.BeamSearch:
            generator.search = LimitedBeamSearch(self.tgt_dict, generator.max_len_a, generator.max_len_b)
            generator.should_set_src_lengths = True
        generator.token_indices_to_suppress = torch.tensor([self.tgt_dict.bos()] if self.vocabulary.bos else []).long()
        return generator

    def build_bpe(self, args: Any) -> Any:
        if self.vocabulary.tokenizer is None:
            return super().build_bpe(args)
        self._printer = Printer(self.vocabulary, self._nbest)
        return self._printer

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[Any], list[int]]:
        tokens, _ = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        if self.vocabulary.bos:
            tokens = [torch.cat([ids.new_tensor([self.src_dict.bos()]), ids]) for ids in tokens]
        if self._printer:
            self._printer.note_typed(lines, tokens)
        return tokens, [len(ids) for ids in tokens]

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
        with autocast(self.cfg.precision, models[0]):
            hypotheses = super().inference_step(generator, models, sample, prefix_tokens, constraints)
        if self._printer:
            self._printer.note_batch(sample, hypotheses, self._decoded and self._decoded.records)
        return hypotheses
