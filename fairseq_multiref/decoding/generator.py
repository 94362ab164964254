"""Guided search for a batch, with the interface of fairseq's generators. `guided.py` has the search itself."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from ..errors import InputError
from ..network.tree.kernels import Frozen
from ..network.tree.stepper import Extension, Stepper
from ..network.vocabulary import Vocabulary
from .guided import Choices, Proposal, Search, SearchPath
from .options import DecodingOptions

DAMAGED_MODEL = "the model's scores are not finite numbers; its weights are damaged or have overflowed"
_CPU_TOKENS = 2000  # source tokens searched together; more only take memory
_BLOCK = 128  # of the vocabulary, in `top_choices`


class FairseqHypothesis(TypedDict):
    """An output, as fairseq's generators give it. Guided search has no attention or alignment, so these are empty."""

    tokens: Tensor  # with the end token
    score: Tensor
    positional_scores: Tensor  # each token's log-probability
    attention: Tensor
    alignment: Tensor


def fairseq_hypothesis(tokens: Sequence[int], score: float, token_scores: Sequence[float]) -> FairseqHypothesis:
    """An output in the form that fairseq's commands read."""
    return {
        "tokens": torch.tensor(tokens),
        "score": torch.tensor(score),
        "positional_scores": torch.tensor(token_scores),
        "attention": torch.empty(0),
        "alignment": torch.empty(0),
    }


def length_limit(options: DecodingOptions, source_length: int, models: Sequence[FairseqEncoderDecoderModel]) -> int:
    """The most tokens that an output may have before its end token."""
    positions = min(model.max_decoder_positions() for model in models)
    return min(int(options.max_len_a * source_length + options.max_len_b), positions - 1)


def output_score(options: DecodingOptions, total: float, length: int) -> float:
    """The score by which fairseq ranks an output of `length` tokens whose log-probability is `total`."""
    return total if options.unnormalized else total / length**options.lenpen


def top_choices(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`scores.topk(k)` for scores [nodes, vocabulary].

    That is slow over a large vocabulary. The k best tokens must be in the k blocks with the largest maxima, or in the
    incomplete block at the end, so this looks only there.
    """
    rows, size = scores.shape
    if size < 4 * k * _BLOCK:
        return scores.topk(min(k, size))
    best_blocks = scores.unfold(1, _BLOCK, _BLOCK).amax(2).topk(k).indices
    in_blocks = (best_blocks[:, :, None] * _BLOCK + torch.arange(_BLOCK, device=scores.device)).flatten(1)
    at_end = torch.arange(size - size % _BLOCK, size, device=scores.device).expand(rows, -1)
    columns = torch.cat([in_blocks, at_end], 1)
    best_scores, indices = scores.gather(1, columns).topk(k)
    return best_scores, columns.gather(1, indices)


class GuidedGenerator:
    """Guided search with one model or an ensemble. With a beam of 1 it is greedy search.

    It copies the weights, in the precision `dtype`, so make a new generator after they change. With
    `options.rejoined`, a source's outputs end with the paths that were dropped on rejoining a better one.
    """

    def __init__(
        self,
        models: Sequence[FairseqEncoderDecoderModel],
        vocabulary: Vocabulary,
        dtype: torch.dtype,
        options: DecodingOptions,
    ) -> None:
        self.models = models
        self.options = options
        self.linear = Frozen(dtype)
        target = vocabulary.target
        self.pad, self.eos, self.unk = target.pad(), target.eos(), target.unk()
        self._never_written = vocabulary.never_written
        self._level_ids = vocabulary.level_ids
        self._source_to_target = np.array([target.index(symbol) for symbol in vocabulary.source.symbols])
        self._bound = options.max_regret if options.beam > 1 else 0.0
        for model in models:
            model.eval()
        # A first pass converts the weights, so that the user's first sentence doesn't wait for that.
        with torch.no_grad():
            start = torch.tensor([[self.eos]], device=next(models[0].parameters()).device)
            next(Stepper(models, self.linear, start).extend([Extension(0, [], [self.eos])]))

    @torch.no_grad()
    def generate(
        self, models: object, sample: dict[str, Any], prefix_tokens: Tensor | None = None, **unused: Any
    ) -> list[list[FairseqHypothesis]]:
        """Each source's outputs, best first.

        Args:
            models: not used. As in fairseq's own generator, the models are those given to the constructor.
            sample: a batch of fairseq's, of which only `sample["net_input"]["src_tokens"]` [S, L] is read.
            prefix_tokens: [S, P], the tokens that each output must begin with, padded on the right.
        """
        sources = sample["net_input"]["src_tokens"]
        prefixes = sources[:, :0] if prefix_tokens is None else prefix_tokens
        rows_at_once = max(1, _CPU_TOKENS // sources.shape[1]) if sources.is_cpu else len(sources)
        parts = math.ceil(len(sources) / rows_at_once)
        results = []
        with torch.autocast(sources.device.type, enabled=False):
            for part in zip(sources.tensor_split(parts), prefixes.tensor_split(parts), strict=True):
                results += [self._results(search) for search in self._search(*part)]
        return results

    def _start(self, source: np.ndarray) -> Search:
        options = self.options
        tokens = self._source_to_target[source[source != self.pad]].tolist()
        return Search(
            guide=[self.eos, *(token for token in tokens[:-1] if token not in self._level_ids)],
            eos=self.eos,
            limit=length_limit(options, len(tokens), self.models),
            beam=options.beam,
            nbest=min(options.nbest, options.beam),
            bound=self._bound,
            by_mean=options.lenpen == 1 and not options.unnormalized,
            min_len=options.min_len,
        )

    def _search(self, sources: Tensor, prefixes: Tensor) -> list[Search]:
        """Run a search for each source to its end. One pass of the model serves all of them."""
        stepper = Stepper(self.models, self.linear, sources, self.options.temperature)
        searches = [self._start(source) for source in sources.cpu().numpy()]
        # One more column of padding stands for all positions after the prefix.
        padded_prefixes = np.pad(prefixes.cpu().numpy(), [(0, 0), (0, 1)], constant_values=self.pad)
        while True:
            proposals = [(owner, proposal) for owner, search in enumerate(searches) for proposal in search.propose()]
            if not proposals:
                return searches
            extensions = [Extension(owner, path.nodes, [path.tokens[-1], *draft]) for owner, (path, draft) in proposals]
            required, too_short = self._restrictions(proposals, padded_prefixes)
            margins = self._margins(restricted=too_short | (required != self.pad)).to(sources.device)
            first_node = stepper.size
            choices = self._choose(stepper.extend(extensions, margins), required, too_short)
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
        nodes = []
        for owner, (path, draft) in proposals:
            nodes += [(owner, len(path.nodes) + step, path.limit) for step in range(1 + len(draft))]
        owners, lengths, limits = np.array(nodes).T  # a length is that of the output so far
        from_prefix = prefixes[owners, lengths.clip(max=prefixes.shape[1] - 1)]
        return np.where(lengths >= limits, self.eos, from_prefix), lengths < self.options.min_len

    def _margins(self, restricted: np.ndarray) -> Tensor:
        """For each node, how far below the model's best token a token can be, and still be followed."""
        margin = math.inf if self.options.nbest > 1 or self.options.unkpen else self._bound
        return torch.from_numpy(np.where(restricted, np.inf, margin))

    def _choose(self, blocks: Iterator[Tensor], required: np.ndarray, too_short: np.ndarray) -> list[Choices]:
        """The best tokens at each node, under fairseq's rules. The last two arguments are from `_restrictions`."""
        choices: list[Choices] = []
        for lprobs in blocks:
            block = slice(len(choices), len(choices) + len(lprobs))
            forced_rows = np.flatnonzero(required[block] != self.pad)
            forced_tokens = required[block][forced_rows]
            forced_scores = lprobs[forced_rows, forced_tokens]

            lprobs[:, self._never_written] = -math.inf
            lprobs[np.flatnonzero(too_short[block]), self.eos] = -math.inf
            lprobs[:, self.unk] -= self.options.unkpen
            lprobs[forced_rows] = -math.inf
            lprobs[forced_rows, forced_tokens] = forced_scores

            scores, tokens = top_choices(lprobs, self.options.beam)
            choices += map(Choices, scores.tolist(), tokens.tolist())
        return choices

    def _score(self, path: SearchPath) -> float:
        return output_score(self.options, sum(path.scores), len(path.scores))

    def _results(self, search: Search) -> list[FairseqHypothesis]:
        if not search.finished:
            raise InputError(DAMAGED_MODEL)
        paths = sorted(search.finished, key=self._score, reverse=True)[: self.options.beam]
        if self.options.rejoined:
            known = {tuple(path.tokens) for path in paths}
            rejoined = {tuple(path.tokens): path for path in search.rejoined(paths[0])}
            paths += [path for tokens, path in rejoined.items() if tokens not in known]
        return [fairseq_hypothesis(path.tokens[1:], self._score(path), path.scores) for path in paths]
