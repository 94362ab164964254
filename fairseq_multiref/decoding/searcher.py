"""Choosing and running a search. fairseq's samples and hypothesis dicts go no further than this module."""

import logging
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import SequenceGenerator
from fairseq.sequence_scorer import SequenceScorer
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from ..errors import InputError
from ..network.allocator import return_freed_memory
from ..network.gpu import without_cudnn_attention
from ..network.precision import autocast, product_dtype
from ..network.tree.kernels import Frozen
from ..network.tree.network import is_supported
from ..network.vocabulary import Vocabulary
from .batches import SourceBatch
from .beam import adapt, forget_beam
from .fixed.generator import FixedSpanGenerator
from .generator import GuidedGenerator
from .noise import NoisyBeamSearch
from .options import DecodingOptions
from .results import Hypothesis, SearchOutput

logger = logging.getLogger(__name__)

Models = Sequence[FairseqEncoderDecoderModel]


def searcher_options(options: DecodingOptions) -> DecodingOptions:
    """The options without those that a `Searcher` ignores. Decoders that agree in these can share one."""
    unused: dict[str, Any] = dict.fromkeys(["edit_level", "rerank", "rerank_lm", "consensus_threshold", "edit_bias"])
    return replace(options, all_levels=options.rejoined, **unused)


def _uses_guided_search(models: Models, options: DecodingOptions) -> bool:
    """Greedy search is guided too, because drafts don't change its output."""
    supported = all(is_supported(model) for model in models)
    if options.search == "guided" and not supported:
        logger.warning("guided search needs a stock Transformer, a BART or anchored_bert; using beam search")
    wanted = options.search != "beam" or options.beam == 1
    guided = wanted and supported and not options.beam_search_flags
    if options.precision == "int8" and not guided:
        raise InputError("--precision int8 needs --search guided or --beam 1, on a Transformer, BART or anchored_bert")
    return guided


def _stock_generator(
    models: Models, vocabulary: Vocabulary, options: DecodingOptions
) -> SequenceGenerator | SequenceScorer:
    """fairseq's own generator, with our length limit. fairseq builds generators in a method of its tasks."""
    task = TranslationTask(TranslationConfig(), vocabulary.source, vocabulary.target)
    args = Namespace(**vars(options), **vars(options.stock))
    generator = task.build_generator(list(models), args, **options.stock.builder_arguments)
    if not options.stock.score_reference:
        adapt(generator, options.max_len_a, options.max_len_b, vocabulary.never_written)
    if options.noise_beta:
        generator.search = NoisyBeamSearch(
            vocabulary.target, options.max_len_a, options.max_len_b, options.noise_beta, options.seed
        )
    return generator


class Searcher:
    """Runs guided search or fairseq's generator over the `models`, whichever the `options` call for.

    It shares the converted weights of an `earlier` searcher over the same models, if they have the same precision.
    """

    def __init__(
        self, models: Models, vocabulary: Vocabulary, options: DecodingOptions, earlier: Searcher | None = None
    ) -> None:
        self.models, self.vocabulary, self.options = models, vocabulary, searcher_options(options)
        self.device = next(models[0].parameters()).device
        is_guided = _uses_guided_search(models, options)
        self._linear: Frozen = Frozen(product_dtype(options.precision, models[0]))
        if earlier and earlier._linear.dtype == self._linear.dtype:
            self._linear = earlier._linear
        self._has_released: bool = earlier is not None and earlier._has_released
        if earlier and self._has_released and not (is_guided and self._linear is earlier._linear):
            raise InputError("this decoder holds its weights only for guided search in one precision; load another")
        with self._running():
            if is_guided:
                self.generator = GuidedGenerator(models, vocabulary, self._linear, options)
            else:
                self.generator = _stock_generator(models, vocabulary, options)
        self._with_fixed_spans = FixedSpanGenerator(self.generator, models, vocabulary, options)

    def release_originals(self) -> None:
        """Free the models' own weights, if guided search has its copies of them."""
        if isinstance(self.generator, GuidedGenerator):
            self._has_released = True
            for model in self.models:
                self._linear.release_originals(model)
            return_freed_memory()

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with torch.no_grad(), without_cudnn_attention(self.device), warnings.catch_warnings():
                warnings.filterwarnings("ignore", message=".*mismatched key_padding")  # of fairseq's use of torch
                yield
        finally:
            for model in self.models:
                forget_beam(model)

    def _hypothesis(self, found: SearchOutput) -> Hypothesis:
        tokens, scores = found.tokens, found.token_scores
        text_ids = self.vocabulary.text_ids
        piece_scores = [score for token, score in zip(tokens, scores, strict=True) if token in text_ids]
        return Hypothesis(
            pieces=self.vocabulary.pieces(tokens),
            piece_scores=[*piece_scores, scores[-1]],
            score=found.score,
            tokens=tokens,
            token_scores=scores,
            alignment=found.alignment,
        )

    def search(self, batch: SourceBatch) -> list[list[Hypothesis]]:
        """Each source's hypotheses, best first."""
        prefixes = batch.prefixes
        if prefixes is None and self.vocabulary.output_prefix:
            prefixes = batch.tokens.new_tensor([self.vocabulary.output_prefix] * len(batch))
        sample = batch.as_sample(self.vocabulary)
        with self._running(), autocast(self.options.precision, self.models[0]):
            if isinstance(self.generator, SequenceGenerator):
                self.generator.model.set_decoder_beam_size(self.generator.beam_size)
            found = self._with_fixed_spans.generate(
                self.models, sample, batch.fixed, prefix_tokens=prefixes, constraints=batch.constraints
            )
        return [[self._hypothesis(entry) for entry in entries] for entries in found]

    def score(self, batch: SourceBatch) -> list[Hypothesis]:
        """Each of the batch's references as a hypothesis, with the scores that the models give it."""
        assert batch.references is not None
        with self._running():
            if isinstance(self.generator, GuidedGenerator):
                return [self._hypothesis(entry) for entry in self.generator.score(batch.tokens, batch.references)]
            with autocast(self.options.precision, self.models[0]):
                found = SequenceScorer(self.vocabulary.target).generate(self.models, batch.as_sample(self.vocabulary))
        return [self._hypothesis(SearchOutput.from_fairseq(entry)) for (entry,) in found]
