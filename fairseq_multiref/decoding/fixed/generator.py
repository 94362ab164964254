"""Decoding a batch with fixed spans, around any generator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from ...errors import InputError
from ...network.tree.growing import NO_NODE, TokenTree, token_rows
from ...network.tree.selecting import NextTokens
from ...network.tree.stepper import PlainStepper, Stepper
from ...network.vocabulary import Vocabulary
from ..beam import forget_beam
from ..generator import DAMAGED_MODEL, GuidedGenerator, length_limit, longest_output, output_score, selector
from ..options import DecodingOptions
from ..results import SearchOutput
from .confidence import confidences
from .constraint import Constraint
from .search import FixedSearch
from .steps import Step, TokenScores
from .text import FixedText


def _token_scores(found: NextTokens, needed: list[tuple[int, int]]) -> list[TokenScores]:
    """At each node, the log-probabilities of the best tokens, and of the two that the search has `needed`."""
    tokens, scores = np.hstack([found.tokens, needed]), np.hstack([found.scores, found.wanted_scores])
    if np.isnan(scores).any():
        raise InputError(DAMAGED_MODEL)
    return [dict(zip(*node, strict=True)) for node in zip(tokens.tolist(), scores.tolist(), strict=True)]


class FixedSpanGenerator:
    """Wraps a generator, guided or fairseq's own, so that its outputs keep their sources' fixed spans.

    A sentence is first decoded freely. Only if the output breaks a span is it searched again, under the constraint.
    """

    def __init__(
        self,
        generator: GuidedGenerator | SequenceGenerator,
        models: Sequence[FairseqEncoderDecoderModel],
        vocabulary: Vocabulary,
        options: DecodingOptions,
    ) -> None:
        self.generator = generator
        self.models = models
        self.vocabulary = vocabulary
        self.options = options
        self._longest_output = longest_output(models)

    @torch.no_grad()
    def generate(
        self, models: object, sample: dict[str, Any], fixed: Sequence[FixedText | None] | None = None, **arguments: Any
    ) -> list[list[SearchOutput]]:
        """Each row's hypotheses, best first.

        `fixed` has each row's text and spans, or None for a row without any. The other `arguments` are for the free
        search. The `token_scores` of a constrained hypothesis are those of `confidences`.
        """
        if isinstance(self.generator, GuidedGenerator):
            results = self.generator.generate(models, sample, **arguments)
        else:
            found = self.generator.generate(models, sample, **arguments)
            results = [[SearchOutput.from_fairseq(entry) for entry in entries] for entries in found]
        constraints: dict[int, Constraint] = {}
        for row, text in enumerate(fixed or ()):
            if text is None or not text.spans:
                continue
            free = results[row]
            kept = [hypothesis for hypothesis in free if text.is_kept_by(hypothesis.tokens)]
            results[row] = kept if kept and kept[0] is free[0] else []
            if len(results[row]) < min(self.options.nbest, len(free)):
                constraints[row] = Constraint(text, free[0].tokens)
        if constraints:
            assert fixed is not None
            sources = sample["net_input"]["src_tokens"][list(constraints)]
            for row, search in zip(constraints, self._search(sources, list(constraints.values())), strict=True):
                results[row] = self._merge(results[row], self._results(search, fixed[row]))
        return results

    def _search(self, sources: Tensor, constraints: list[Constraint]) -> list[FixedSearch]:
        searches = [self._start(constraint) for constraint in constraints]
        generator, temperature = self.generator, self.options.temperature
        select = selector(searches[0].width, self.vocabulary, self.options, sources.device)
        if isinstance(generator, GuidedGenerator):
            with torch.autocast(sources.device.type, enabled=False):
                stepper = Stepper(self.models, generator.linear, sources.cpu().numpy(), select, temperature)
                self._run(stepper, searches)
            return searches
        for model in self.models:
            forget_beam(model)
        try:
            self._run(PlainStepper(self.models, sources, self.vocabulary.source.pad(), select, temperature), searches)
        finally:
            generator.model.set_decoder_beam_size(generator.beam_size)
        return searches

    def _start(self, constraint: Constraint) -> FixedSearch:
        options, size = self.options, len(constraint.source)
        if size - 1 > self._longest_output:
            raise InputError(f"a source of {size} tokens has fixed text, but is too long for the model to copy")
        limit = length_limit(options, size, self._longest_output)
        eos, nbest = self.vocabulary.target.eos(), min(options.nbest, options.beam)
        return FixedSearch(constraint, eos, limit, options.beam, nbest, options.plain_bound)

    def _run(self, stepper: Stepper | PlainStepper, searches: list[FixedSearch]) -> None:
        """Run the searches to their ends. One pass of the model serves all of them."""
        tree = TokenTree()
        while proposals := [(owner, steps) for owner, search in enumerate(searches) for steps in search.propose()]:
            owners = np.array([owner for owner, _ in proposals])
            parents = np.array([steps[0].parent.node if steps[0].parent else NO_NODE for _, steps in proposals])
            rows = token_rows([[step.token for step in steps] for _, steps in proposals])
            needed = [searches[owner].needed_tokens(step) for owner, steps in proposals for step in steps]
            first_node, start = len(tree), 0
            scores = _token_scores(stepper.extend(tree.add(owners, parents, rows), np.array(needed)), needed)
            for owner, steps in proposals:
                searches[owner].absorb(steps, first_node + start, scores[start : start + len(steps)])
                start += len(steps)

    def _results(self, search: FixedSearch, text: FixedText | None) -> list[SearchOutput]:
        """The best finished paths that keep the spans."""
        assert text is not None
        # The regret that no path could avoid is left out. In a mean score, it would favour the longer outputs.
        unavoidable = min(last.regret for last in search.finished)

        def score(last: Step) -> float:
            return output_score(self.options, last.total + unavoidable, last.length)

        results: dict[tuple[int, ...], SearchOutput] = {}
        for last in sorted(search.finished, key=score, reverse=True):
            tokens = tuple(step.token for step in last.path()[1:])
            if tokens not in results and (tokens == search.constraint.source or text.is_kept_by(tokens)):
                results[tokens] = SearchOutput(list(tokens), score(last), confidences(search, last))
            if len(results) == self.options.beam:
                break
        return list(results.values())

    def _merge(self, free: list[SearchOutput], constrained: list[SearchOutput]) -> list[SearchOutput]:
        """Fill up an n-best list whose best hypothesis keeps the spans. That one stays first."""
        if not free:
            return constrained
        known = [hypothesis.tokens for hypothesis in free]
        others = free[1:] + [hypothesis for hypothesis in constrained if hypothesis.tokens not in known]
        return [free[0], *sorted(others, key=lambda hypothesis: -hypothesis.score)]
