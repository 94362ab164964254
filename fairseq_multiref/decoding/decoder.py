"""The one decoder, through which the corrector, `noise`, validation and fairseq's commands all go."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

from fairseq.models.lstm import LSTMModel

from ..combining.candidates import Proposals
from ..errors import InputError
from ..network.anchored.model import AnchoredBert
from ..network.metadata import ASSUMED_LENGTHS, Metadata, SourceLengths
from ..network.tuned import TunedSettings
from ..network.vocabulary import Vocabulary
from ..text.tokenization import Tokenizer
from .batches import SourceBatch, padded, plan_batches
from .fixed.text import FixedText
from .lines import LineJoiner, split_line, whole_line
from .options import DecodingOptions
from .reranking import as_proposals, build_chooser, rerank
from .results import Decoded, DecodedLine, Hypothesis, Span
from .searcher import Models, Searcher, searcher_options

MAX_PIECES = 200  # models are tuned on sentences, and lose their way long before they run out of positions

# A sentence, and how it would be corrected in tokenized and in ordinary English.
_PROBE = "However I think it is true"
_PROBE_OUTPUTS = ["However , I think it is true .", "However, I think it is true."]


class Decoder:
    """Decodes with one model or an ensemble: batching, search, edit levels and reranking.

    Guided search copies the weights, so make a new decoder after they change.

    Args:
        models: fairseq models on one device. They are put in evaluation mode.
        vocabulary: the one that all the models share.
        options: how to decode.
        metadata: what the checkpoint says of the model: its tuned settings, training lengths and direction.
    """

    def __init__(
        self,
        models: Models,
        vocabulary: Vocabulary,
        options: DecodingOptions | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        self.models, self.vocabulary, self.metadata = list(models), vocabulary, metadata or Metadata()
        for model in self.models:
            model.eval()
        self._set_options(options or DecodingOptions())
        self._searcher = Searcher(self.models, vocabulary, self.options)

    # Options

    def _set_options(self, given: DecodingOptions) -> None:
        self._given_options = given
        self.options = given.with_tuned(self.tuned)
        if self.options.edit_level is not None:
            self.vocabulary.check_level(self.options.edit_level)
        self._chooser = build_chooser(self.options, self.vocabulary)
        if given.edit_bias and not all(isinstance(model, AnchoredBert) for model in self.models):
            raise InputError("--edit-bias needs an anchored_bert model; for others, train with edit levels")
        self._apply_edit_bias()

    def _apply_edit_bias(self) -> None:
        """The bias lies on the models, which other decoders may share, so it is set again before each use."""
        for model in self.models:
            if isinstance(model, AnchoredBert):
                model.decoder.pointer.edit_bias = self.options.edit_bias or 0.0

    def with_options(self, **changes: Any) -> Self:
        """A decoder on the same models, with these fields of its options changed."""
        other = copy(self)
        other._set_options(replace(self._given_options, **changes))
        if searcher_options(other.options) != self._searcher.options:
            other._searcher = Searcher(self.models, self.vocabulary, other.options, earlier=self._searcher)
        return other

    def release_originals(self) -> None:
        """Keep only guided search's copy of the weights, to save memory. Nothing else can run the models afterwards."""
        self._searcher.release_originals()

    # Facts about the model

    @property
    def tokenizer(self) -> Tokenizer:
        if self.vocabulary.tokenizer is None:
            raise InputError("the model names no tokenizer: its data was not made by `multiref prepare`")
        return self.vocabulary.tokenizer

    @property
    def tuned(self) -> TunedSettings:
        """The settings that `multiref tune` stored with the model."""
        return self.metadata.tuned

    @property
    def level(self) -> int | None:
        """The edit level of the outputs, unless they are reranked. None for a model without levels."""
        return self.options.edit_level or self.vocabulary.default_level

    @cached_property
    def _max_source_tokens(self) -> int:
        return min(model.max_positions()[0] for model in self.models)

    @cached_property
    def _room(self) -> int:
        """The most pieces of a source that leave room for <s>, a level and </s>, and for the output to grow."""
        max_output_tokens = min(model.max_positions()[1] for model in self.models)
        return min(self._max_source_tokens - 3, int(0.8 * max_output_tokens) - 2)

    @property
    def max_pieces(self) -> int:
        """The most pieces that a source should have."""
        return min(MAX_PIECES, self._room)

    def can_take(self, text: str) -> bool:
        """Whether the model has enough positions for `text` as one source."""
        return len(self.tokenizer.encode(text)) + self.vocabulary.added_tokens <= self._max_source_tokens

    @cached_property
    def is_tokenized(self) -> bool:
        """Whether the model learnt from tokenized English. No checkpoint says, so see how it would punctuate."""
        outputs = [self.vocabulary.output_ids(text) for text in _PROBE_OUTPUTS]
        references = padded(outputs, self.vocabulary.target.pad(), self._searcher.device)
        batch = replace(self._source_batch([self.vocabulary.ids(_PROBE)] * 2), references=references)
        if self.level:
            batch = batch.at_levels([self.level], self.vocabulary)
        self._apply_edit_bias()
        tokenized, ordinary = self._searcher.score(batch)
        return sum(tokenized.token_scores) > sum(ordinary.token_scores)

    # Batches of ids

    def _source_batch(self, rows: Sequence[Sequence[int]]) -> SourceBatch:
        return SourceBatch(padded(rows, self.vocabulary.source.pad(), self._searcher.device, left=True))

    def _search(self, batch: SourceBatch, levels: Sequence[int]) -> list[list[Hypothesis]]:
        """For each source, its n-best lists at all `levels`, one after the other."""
        if not levels:
            return self._searcher.search(batch)
        nbest_lists = iter(self._searcher.search(batch.at_levels(levels, self.vocabulary)))
        found = []
        for _ in range(len(batch)):
            found.append([replace(hypothesis, level=level) for level in levels for hypothesis in next(nbest_lists)])
        return found

    def _choose(self, batch: SourceBatch, proposals: Sequence[Sequence[Hypothesis]]) -> list[Decoded]:
        if self._chooser:
            return rerank(self._searcher, batch, proposals, self._chooser)
        return [
            Decoded([hypothesis for hypothesis in hypotheses if hypothesis.level == self.level], hypotheses)
            for hypotheses in proposals
        ]

    def decode_batch(self, batch: SourceBatch) -> list[Decoded]:
        """Decode sources that are already ids, without a level's token. This works without a tokenizer too."""
        self._apply_edit_bias()
        if self._chooser or self.options.all_levels:
            levels = self.vocabulary.levels
            return self._choose(batch, self._search(batch, levels.numbers if levels else []))
        return [Decoded(hypotheses) for hypotheses in self._search(batch, [self.level] if self.level else [])]

    # Texts

    def _batches(
        self, texts: Sequence[str], fixed: Sequence[Sequence[Span]]
    ) -> Iterator[tuple[list[int], SourceBatch]]:
        """The `texts` in batches of similar lengths, each with the indices of its texts."""
        rows, limit = [self.vocabulary.ids(text) for text in texts], self._max_source_tokens
        for number, row in enumerate(rows, 1):
            size = len(row) + 1 if self.vocabulary.levels else len(row)
            if size > limit:
                raise InputError(f"text {number} has {size} tokens, over the model's limit of {limit}; split it")
        fixed_texts = [
            FixedText(text, spans, self.vocabulary) if spans else None for text, spans in zip(texts, fixed, strict=True)
        ]
        for indices in plan_batches([len(row) for row in rows], self.options, self._searcher.device):
            if any(isinstance(model, LSTMModel) for model in self.models):
                indices.reverse()  # its encoder needs the longest source first
            batch = self._source_batch([rows[index] for index in indices])
            yield indices, replace(batch, fixed=[fixed_texts[index] for index in indices])

    def decode(self, texts: Sequence[str], fixed: Sequence[Sequence[Span]] | None = None) -> list[Decoded]:
        """Decode each of the `texts` as one source. The results are in their order, and are just what the model wrote.

        `fixed[i]` lists the spans of `texts[i]`, in characters, that its outputs must copy.
        """
        fixed = fixed or [()] * len(texts)
        results: dict[int, Decoded] = {}
        for indices, batch in self._batches(texts, fixed):
            results.update(zip(indices, self.decode_batch(batch), strict=True))
        return [replace(results[index], fixed=spans) for index, spans in enumerate(fixed)]

    def choose(self, texts: Sequence[str], results: Sequence[Decoded]) -> list[Decoded]:
        """What `decode` gives, from the `results` of an earlier decoding with `all_levels`, without a search.

        Call it on `with_options(...)`, to try another level, reranker or consensus threshold.
        """
        self._apply_edit_bias()
        fixed = [result.fixed for result in results]
        chosen: dict[int, Decoded] = {}
        for indices, batch in self._batches(texts, fixed):
            proposals = [results[index].proposals for index in indices]
            chosen.update(zip(indices, self._choose(batch, proposals), strict=True))
        return [replace(chosen[index], fixed=spans) for index, spans in enumerate(fixed)]

    def proposals(self, text: str, result: Decoded) -> Proposals:
        """All levels' outputs for a `text`, as a chooser takes them. `result` is from a decoding with `all_levels`."""
        return as_proposals(self.vocabulary.ids(text), result.proposals, self.vocabulary)

    # Lines

    def _joiner(self, falls_back: bool) -> LineJoiner:
        return LineJoiner(self.tokenizer, self.options, bool(self.vocabulary.output_prefix), falls_back)

    def decode_lines(self, lines: Sequence[str], batch: SourceBatch | None = None) -> list[DecodedLine]:
        """Decode `lines` of any length into text: each line, with the model's edits applied.

        Lines are cut into sentences as `options.split_sentences` says. Where an output ran away or stopped early,
        the source is kept. A model that writes errors is exempt from that, since it is meant to damage its source.

        `batch` has the lines' ids, if fairseq has batched them already. If it also says how each output must start,
        or what it must hold, the lines are decoded whole and no output is replaced.
        """
        if batch and any(given is not None for given in (batch.prefixes, batch.constraints, batch.references)):
            joiner, results = self._joiner(falls_back=False), self.decode_batch(batch)
            return [joiner.join(line, whole_line(line), [result]) for line, result in zip(lines, results, strict=True)]

        mode = "never" if self.options.stock.print_alignment else self.options.split_sentences
        lengths = SourceLengths(*(min(length, self._room) for length in self.metadata.lengths or ASSUMED_LENGTHS))
        all_parts = [split_line(line, mode, self.tokenizer, lengths) for line in lines]
        texts = [line[part.start : part.end] for line, parts in zip(lines, all_parts, strict=True) for part in parts]
        if batch and batch.rows(self.vocabulary.source.pad()) == [self.vocabulary.ids(text) for text in texts]:
            remaining = iter(self.decode_batch(batch))
        else:
            remaining = iter(self.decode(texts))

        writes_errors = self.metadata.reverse or self.options.noise_beta
        joiner = self._joiner(falls_back=not writes_errors)
        return [
            joiner.join(line, parts, list(islice(remaining, len(parts))))
            for line, parts in zip(lines, all_parts, strict=True)
        ]
