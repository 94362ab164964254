"""Guided search for a batch, called as fairseq's generators are. `guided` has the search itself."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from ..errors import InputError
from ..network.tree.growing import TokenTree, token_rows
from ..network.tree.kernels import Frozen
from ..network.tree.nodes import NodePlan
from ..network.tree.selecting import Selector
from ..network.tree.stepper import Stepper
from ..network.vocabulary import Vocabulary
from .guided.reach import Reach
from .guided.rejoining import with_ending
from .guided.search import Choices, Search, SearchSettings
from .options import DecodingOptions
from .results import ScoredTokens, SearchOutput

DAMAGED_MODEL = "the model's scores are not finite numbers; its weights are damaged or have overflowed"
_CPU_TOKENS = 2000  # source tokens searched together; more only take memory


def longest_output(models: Sequence[FairseqEncoderDecoderModel]) -> int:
    """The most tokens that the `models` can write before the end token."""
    return min(model.max_decoder_positions() for model in models) - 1


def length_limit(options: DecodingOptions, source_length: int, longest: int) -> int:
    """The most tokens that this source's output may have before its end token, given the `longest_output`."""
    return min(int(options.max_len_a * source_length + options.max_len_b), longest)


def output_score(options: DecodingOptions, total: float, length: int) -> float:
    """The score by which fairseq ranks an output of `length` tokens whose log-probability is `total`."""
    return total if options.unnormalized else total / length**options.lenpen


def selector(count: int, vocabulary: Vocabulary, options: DecodingOptions, device: torch.device) -> Selector:
    """What picks the `count` best tokens at each node, of those that may be written."""
    return Selector(count, vocabulary.never_written, vocabulary.target.unk(), options.unkpen, device)


def _reach(options: DecodingOptions, has_levels: bool) -> Reach:
    """Which branches the search opens. Only the user's own --max-regret turns the hopeful ones off.

    An n-best list and a consensus need outputs that lose. A model with levels looks for them even when it is not
    reranked, so that a level's output is the same by itself as among the others.
    """
    if options.beam == 1:
        return Reach(bound=0.0, hopeful=False)
    if options.max_regret is not None:
        return Reach(options.max_regret, hopeful=False)
    needs_losers = options.nbest > 1 or has_levels
    return Reach(options.plain_bound if needs_losers else 0.0, hopeful=True)


class GuidedGenerator:
    """Guided search with one model or an ensemble. With a beam of 1 it is greedy search.

    `linear` copies the weights, so make a new one after they change. With `options.rejoined`, a source's outputs end
    with the paths that were dropped on rejoining a better one.
    """

    def __init__(
        self,
        models: Sequence[FairseqEncoderDecoderModel],
        vocabulary: Vocabulary,
        linear: Frozen,
        options: DecodingOptions,
    ) -> None:
        self.models = models
        self.options = options
        self.linear = linear
        target = vocabulary.target
        self.pad, self.eos = target.pad(), target.eos()
        device = next(models[0].parameters()).device
        self._select = selector(options.beam + 1, vocabulary, options, device)  # the end token may have to go
        self._level_ids = vocabulary.level_ids
        self._settings = SearchSettings(
            eos=self.eos,
            beam=options.beam,
            nbest=min(options.nbest, options.beam),
            reach=_reach(options, bool(vocabulary.levels)),
            by_mean=options.lenpen == 1 and not options.unnormalized,
            min_len=options.min_len,
        )
        self._longest_output = longest_output(models)
        self._source_to_target = np.array([target.index(symbol) for symbol in vocabulary.source.symbols])
        for model in models:
            model.eval()
        # A first pass converts the weights, so that the user's first sentence doesn't wait for that.
        with torch.no_grad():
            start = np.array([[self.eos]])
            Stepper(models, self.linear, start, self._select).extend(TokenTree().add_roots(start), start)

    @torch.no_grad()
    def generate(
        self, models: object, sample: dict[str, Any], prefix_tokens: Tensor | None = None, **unused: Any
    ) -> list[list[SearchOutput]]:
        """Each source's outputs, best first.

        Args:
            models: not used. As in fairseq's own generator, the models are those given to the constructor.
            sample: a batch of fairseq's, of which only `sample["net_input"]["src_tokens"]` [S, L] is read.
            prefix_tokens: [S, P], the tokens that each output must begin with, padded on the right.
        """
        tokens = sample["net_input"]["src_tokens"]
        sources = tokens.cpu().numpy()
        prefixes = sources[:, :0] if prefix_tokens is None else prefix_tokens.cpu().numpy()
        rows_at_once = max(1, _CPU_TOKENS // sources.shape[1]) if tokens.is_cpu else len(sources)
        parts = math.ceil(len(sources) / rows_at_once)
        results = []
        with torch.autocast(tokens.device.type, enabled=False):
            for part in zip(np.array_split(sources, parts), np.array_split(prefixes, parts), strict=True):
                results += self._search(*part)
        return results

    @torch.no_grad()
    def score(self, sources: Tensor, references: Tensor) -> list[SearchOutput]:
        """The `references` [S, T] of the `sources` [S, L] as outputs, scored in one pass as by fairseq's scorer."""
        outputs = [row[row != self.pad].tolist() for row in references.cpu().numpy()]
        plan = TokenTree().add_roots(token_rows([[self.eos, *output[:-1]] for output in outputs]))
        select = Selector(1, [self.pad], unk=self.pad, unkpen=0, device=sources.device)
        stepper = Stepper(self.models, self.linear, sources.cpu().numpy(), select)
        found = stepper.extend(plan, np.concatenate(outputs)[:, None])
        remaining = iter(found.wanted_scores[:, 0].tolist())
        all_scores = [list(islice(remaining, len(output))) for output in outputs]
        return [SearchOutput(output, fmean(scores), scores) for output, scores in zip(outputs, all_scores, strict=True)]

    def _start(self, sources: np.ndarray) -> Search:
        rows = [self._source_to_target[source[source != self.pad]].tolist() for source in sources]
        guides = [[self.eos, *(token for token in row[:-1] if token not in self._level_ids)] for row in rows]
        limits = np.array([length_limit(self.options, len(row), self._longest_output) for row in rows])
        return Search(guides, limits, self._settings)

    def _search(self, sources: np.ndarray, prefixes: np.ndarray) -> list[list[SearchOutput]]:
        stepper = Stepper(self.models, self.linear, sources, self._select, self.options.temperature)
        # One more column of padding stands for all positions after the prefix.
        padded_prefixes = np.pad(prefixes, [(0, 0), (0, 1)], constant_values=self.pad)
        search = self._start(sources)
        search.run(partial(self._predict, stepper, padded_prefixes))
        beaten = search.beaten() if self.options.rejoined else [[]] * len(sources)
        return list(map(self._results, search.outputs(), beaten, strict=True))

    def _predict(self, stepper: Stepper, prefixes: np.ndarray, plan: NodePlan, must_end: np.ndarray) -> Choices:
        """The best tokens after each of a pass's N nodes, under fairseq's rules."""
        lengths = plan.positions  # of the outputs so far
        from_prefix = prefixes[plan.owners[plan.paths], lengths.clip(max=prefixes.shape[1] - 1)]
        required = np.where(must_end, self.eos, from_prefix)  # the padding token, where the choice is free
        is_forced, is_too_short = required != self.pad, lengths < self.options.min_len
        # How far below the model's best token a token can be, and still be followed.
        margin = math.inf if self.options.unkpen else self._settings.most_regret_noted
        margins = np.where(is_forced | is_too_short, np.inf, margin)
        tokens, scores, required_scores = stepper.extend(plan, required[:, None], margins)

        is_allowed = ~(is_too_short[:, None] & (tokens == self.eos)) & ~is_forced[:, None]
        scores = np.where(is_allowed & (is_allowed.cumsum(1) <= self.options.beam), scores, -np.inf)
        tokens[is_forced, 0], scores[is_forced, 0] = required[is_forced], required_scores[is_forced, 0]
        return Choices(tokens, scores)

    def _score(self, path: ScoredTokens) -> float:
        return output_score(self.options, sum(path.scores), len(path.scores))

    def _results(self, finished: list[ScoredTokens], beaten: list[ScoredTokens]) -> list[SearchOutput]:
        """One source's best outputs, and then its `beaten` paths, each with the best one's ending."""
        if not finished:
            raise InputError(DAMAGED_MODEL)
        paths = sorted(finished, key=self._score, reverse=True)[: self.options.beam]
        for path in beaten:
            whole = with_ending(path, paths[0])
            if whole and all(whole.tokens != other.tokens for other in paths):
                paths.append(whole)
        return [SearchOutput(path.tokens, self._score(path), path.scores) for path in paths]
