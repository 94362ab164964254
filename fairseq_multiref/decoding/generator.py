"""Guided search for a batch, as one of fairseq's generators."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..network.tree.kernels import Frozen
from ..network.tree.stepper import Extension, Stepper
from ..network.vocabulary import Vocabulary
from .beam import MAX_LEN_A, MAX_LEN_B
from .guided import Choices, Hypothesis, Search

MAX_REGRET = 1.2
_CPU_TOKENS = 2000  # source tokens searched together; more only take memory
_BLOCK = 128


@dataclass(frozen=True)
class SearchOptions:
    """All but `max_regret` and `rejoined` mean what they do to fairseq-generate.

    With `rejoined`, the outputs end with the branches that the search dropped, whose later scores are the best one's.
    """

    beam: int = 5
    nbest: int = 1
    max_regret: float = MAX_REGRET
    rejoined: bool = False
    max_len_a: float = MAX_LEN_A
    max_len_b: int = MAX_LEN_B
    min_len: int = 1
    lenpen: float = 1.0
    unnormalized: bool = False
    unkpen: float = 0.0
    temperature: float = 1.0


Options = SearchOptions


def top_choices(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`scores.topk(k)`. That is slow over a vocabulary, so look only in the k blocks with the largest maxima."""
    rows, size = scores.shape
    if size < 4 * k * _BLOCK:
        return scores.topk(min(k, size))
    blocks = scores.unfold(1, _BLOCK, _BLOCK).amax(2).topk(k).indices
    columns = (blocks[:, :, None] * _BLOCK + torch.arange(_BLOCK, device=scores.device)).flatten(1)
    columns = torch.cat([columns, torch.arange(size - size % _BLOCK, size, device=scores.device).expand(rows, -1)], 1)
    best, where = scores.gather(1, columns).topk(k)
    return best, columns.gather(1, where)


class GuidedGenerator:
    """With a beam of 1 this is greedy search. It copies the weights, so make a new one after they change."""

    def __init__(
        self, models: Sequence[Any], vocabulary: Vocabulary, dtype: torch.dtype, options: SearchOptions
    ) -> None:
        self.models, self.options, self.linear = models, options, Frozen(dtype)
        for model in models:
            model.eval()
        target = vocabulary.target
        self.pad, self.eos, self.unk = target.pad(), target.eos(), target.unk()
        self._banned, self._levels = vocabulary.never_written, vocabulary.level_ids
        self._as_target = np.array([target.index(symbol) for symbol in vocabulary.source.symbols])
        self._longest = min(model.max_decoder_positions() for model in models) - 1
        # A first pass converts the weights, so that the user's first sentence doesn't wait for that.
        with torch.no_grad():
            start = torch.tensor([[self.eos]], device=next(models[0].parameters()).device)
            next(Stepper(models, self.linear, start).extend([Extension(0, [], [self.eos])]))

    @torch.no_grad()
    def generate(
        self, models: object, sample: dict[str, Any], prefix_tokens: Tensor | None = None, **unused: Any
    ) -> list[list[dict[str, Any]]]:
        sources = sample["net_input"]["src_tokens"]
        prefixes = sources[:, :0] if prefix_tokens is None else prefix_tokens
        size = max(1, _CPU_TOKENS // sources.shape[1]) if sources.is_cpu else len(sources)
        parts = math.ceil(len(sources) / size)
        with torch.autocast(sources.device.type, enabled=False):
            batches = zip(sources.tensor_split(parts), prefixes.tensor_split(parts), strict=True)
            return [self._results(search) for batch in batches for search in self._search(*batch)]

    def _start(self, source: np.ndarray) -> Search:
        options, tokens = self.options, self._as_target[source[source != self.pad]].tolist()
        limit = min(int(options.max_len_a * len(tokens) + options.max_len_b), self._longest)
        bound = options.max_regret if options.beam > 1 else 0
        nbest, by_mean = min(options.nbest, options.beam), options.lenpen == 1 and not options.unnormalized
        guide = [self.eos, *(token for token in tokens[:-1] if token not in self._levels)]
        return Search(guide, self.eos, limit, options.beam, nbest, bound, by_mean)

    def _search(self, sources: Tensor, prefixes: Tensor) -> list[Search]:
        stepper = Stepper(self.models, self.linear, sources, self.options.temperature)
        searches = list(map(self._start, sources.cpu().numpy()))
        limits = np.array([search.limit for search in searches])
        forced = np.pad(prefixes.cpu().numpy(), [(0, 0), (0, 1)], constant_values=self.pad)
        while proposals := [
            (owner, *proposal) for owner, search in enumerate(searches) for proposal in search.propose()
        ]:
            extensions = [
                Extension(owner, trunk.nodes, [trunk.tokens[-1], *draft]) for owner, trunk, draft in proposals
            ]
            owners, steps = np.array(
                [(owner, len(nodes) + at) for owner, nodes, new in extensions for at in range(len(new))]
            ).T
            required = np.where(steps >= limits[owners], self.eos, forced[owners, steps.clip(max=forced.shape[1] - 1)])
            first_node, start = stepper.size, 0
            too_short = steps < self.options.min_len
            margins = self._margins(constrained=too_short | (required != self.pad)).to(sources.device)
            choices = self._choose(stepper.extend(extensions, margins), required, too_short)
            for owner, trunk, draft in proposals:
                searches[owner].absorb(trunk, draft, first_node + start, choices[start : start + 1 + len(draft)])
                start += 1 + len(draft)
        return searches

    def _margins(self, constrained: np.ndarray) -> Tensor:
        """For each node, how far below the model's best token a token can be, and still be followed."""
        options = self.options
        margin = options.max_regret if options.beam > 1 else 0.0
        if options.nbest > 1 or options.unkpen:
            margin = math.inf
        return torch.from_numpy(np.where(constrained, np.inf, margin))

    def _choose(self, blocks: Iterator[Tensor], required: np.ndarray, too_short: np.ndarray) -> Choices:
        """The best tokens at each node, under fairseq's rules. `required` is a token, or padding for a free choice."""
        choices: Choices = []
        for lprobs in blocks:
            here = slice(len(choices), len(choices) + len(lprobs))
            (rows,) = np.nonzero(required[here] != self.pad)
            kept = lprobs[rows, required[here][rows]]
            lprobs[:, self._banned] = lprobs[np.flatnonzero(too_short[here]), self.eos] = -math.inf
            lprobs[:, self.unk] -= self.options.unkpen
            lprobs[rows] = -math.inf
            lprobs[rows, required[here][rows]] = kept
            scores, tokens = top_choices(lprobs, self.options.beam)
            choices += zip(scores.tolist(), tokens.tolist(), strict=True)
        return choices

    def _results(self, search: Search) -> list[dict[str, Any]]:
        def score(hypothesis: Hypothesis) -> float:
            power = 0 if self.options.unnormalized else self.options.lenpen
            return sum(hypothesis.scores) / len(hypothesis.scores) ** power

        if not search.finished:
            raise InputError("the model's scores are not finite numbers; its weights are damaged or have overflowed")
        found = sorted(search.finished, key=score, reverse=True)[: self.options.beam]
        if self.options.rejoined:
            known = {tuple(hypothesis.tokens) for hypothesis in found}
            found += {
                tuple(one.tokens): one for one in search.rejoined(found[0]) if tuple(one.tokens) not in known
            }.values()
        return [
            {
                "tokens": torch.tensor(hypothesis.tokens[1:]),
                "score": torch.tensor(score(hypothesis)),
                "positional_scores": torch.tensor(hypothesis.scores),
                "attention": torch.empty(0),
                "alignment": torch.empty(0),
            }
            for hypothesis in found
        ]
