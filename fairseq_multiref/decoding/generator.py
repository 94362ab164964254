"""Guided search for a batch, called as fairseq's generators are. `guided.py` has the search itself."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import fmean
from typing import Any

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from ..errors import InputError
from ..network.tree.kernels import Frozen
from ..network.tree.selecting import NextTokens, Selector
from ..network.tree.stepper import Extension, Stepper
from ..network.vocabulary import Vocabulary
from .guided import Choices, Proposal, Search, SearchPath
from .options import DecodingOptions
from .reach import Reach
from .results import SearchOutput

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
        self._reach = _reach(options, bool(vocabulary.levels))
        self._longest_output = longest_output(models)
        self._source_to_target = np.array([target.index(symbol) for symbol in vocabulary.source.symbols])
        for model in models:
            model.eval()
        # A first pass converts the weights, so that the user's first sentence doesn't wait for that.
        with torch.no_grad():
            start = np.array([[self.eos]])
            Stepper(models, self.linear, start, self._select).extend([Extension(0, [], [self.eos])], start)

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
                results += [self._results(search) for search in self._search(*part)]
        return results

    @torch.no_grad()
    def score(self, sources: Tensor, references: Tensor) -> list[SearchOutput]:
        """The `references` [S, T] of the `sources` [S, L] as outputs, scored in one pass as by fairseq's scorer."""
        outputs = [row[row != self.pad].tolist() for row in references.cpu().numpy()]
        extensions = [Extension(owner, [], [self.eos, *output[:-1]]) for owner, output in enumerate(outputs)]
        select = Selector(1, [self.pad], unk=self.pad, unkpen=0, device=sources.device)
        stepper = Stepper(self.models, self.linear, sources.cpu().numpy(), select)
        found = stepper.extend(extensions, np.concatenate(outputs)[:, None])
        remaining = iter(found.wanted_scores[:, 0].tolist())
        all_scores = [list(islice(remaining, len(output))) for output in outputs]
        return [SearchOutput(output, fmean(scores), scores) for output, scores in zip(outputs, all_scores, strict=True)]

    def _start(self, source: np.ndarray) -> Search:
        options = self.options
        tokens = self._source_to_target[source[source != self.pad]].tolist()
        return Search(
            guide=[self.eos, *(token for token in tokens[:-1] if token not in self._level_ids)],
            eos=self.eos,
            limit=length_limit(options, len(tokens), self._longest_output),
            beam=options.beam,
            nbest=min(options.nbest, options.beam),
            reach=self._reach,
            by_mean=options.lenpen == 1 and not options.unnormalized,
            min_len=options.min_len,
        )

    def _search(self, sources: np.ndarray, prefixes: np.ndarray) -> list[Search]:
        """Run a search for each source to its end. One pass of the model serves all of them."""
        stepper = Stepper(self.models, self.linear, sources, self._select, self.options.temperature)
        searches = [self._start(source) for source in sources]
        # One more column of padding stands for all positions after the prefix.
        padded_prefixes = np.pad(prefixes, [(0, 0), (0, 1)], constant_values=self.pad)
        active = dict(enumerate(searches))
        while True:
            proposals = [(owner, proposal) for owner, search in active.items() for proposal in search.propose()]
            if not proposals:
                return searches
            active = {owner: searches[owner] for owner, _ in proposals}
            extensions = [Extension(owner, path.nodes, [path.tokens[-1], *draft]) for owner, (path, draft) in proposals]
            required, too_short = self._restrictions(proposals, padded_prefixes)
            margins = self._margins(restricted=too_short | (required != self.pad))
            first_node = stepper.size
            choices = self._choose(stepper.extend(extensions, required[:, None], margins), required, too_short, margins)
            start = 0
            for owner, proposal in proposals:
                end = start + 1 + len(proposal.draft)
                searches[owner].absorb(proposal, first_node + start, choices[start:end])
                start = end

    def _restrictions(
        self, proposals: list[tuple[int, Proposal]], prefixes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of a pass's N nodes: the token that must come next, and whether it is too early for the end token.

        The first is the padding token where the choice is free.
        """
        rows = np.array([(owner, len(path.nodes), path.limit, 1 + len(draft)) for owner, (path, draft) in proposals])
        owners, path_lengths, limits, counts = rows.T
        first_nodes = counts.cumsum() - counts
        lengths = np.arange(counts.sum()) + np.repeat(path_lengths - first_nodes, counts)  # of the output so far
        owners, limits = owners.repeat(counts), limits.repeat(counts)
        from_prefix = prefixes[owners, lengths.clip(max=prefixes.shape[1] - 1)]
        return np.where(lengths >= limits, self.eos, from_prefix), lengths < self.options.min_len

    def _margins(self, restricted: np.ndarray) -> np.ndarray:
        """For each node, how far below the model's best token a token can be, and still be followed."""
        margin = math.inf if self.options.nbest > 1 or self.options.unkpen else self._reach.most_regret
        return np.where(restricted, np.inf, margin)

    def _choose(
        self, found: NextTokens, required: np.ndarray, too_short: np.ndarray, margins: np.ndarray
    ) -> list[Choices]:
        """At each node, the best tokens within its margin, under fairseq's rules. Most nodes have only one."""
        allowed = ~(too_short[:, None] & (found.tokens == self.eos))
        is_beyond = found.scores < found.scores[:, :1] - margins[:, None]
        kept = allowed & ~is_beyond & (allowed.cumsum(1) <= self.options.beam)
        pairs = list(zip(found.scores[kept].tolist(), found.tokens[kept].tolist(), strict=True))
        choices = [pairs[start:end] for start, end in pairwise([0, *kept.sum(1).cumsum().tolist()])]
        for node in np.flatnonzero(required != self.pad).tolist():
            choices[node] = [(found.wanted_scores.item(node), required.item(node))]
        return choices

    def _score(self, path: SearchPath) -> float:
        return output_score(self.options, path.total, len(path.scores))

    def _results(self, search: Search) -> list[SearchOutput]:
        if not search.finished:
            raise InputError(DAMAGED_MODEL)
        paths = sorted(search.finished, key=self._score, reverse=True)[: self.options.beam]
        if self.options.rejoined:
            known = {tuple(path.tokens) for path in paths}
            rejoined = {tuple(path.tokens): path for path in search.rejoined(paths[0])}
            paths += [path for tokens, path in rejoined.items() if tokens not in known]
        return [SearchOutput(path.tokens[1:], self._score(path), path.scores) for path in paths]
