"""Whole lines: cutting a long one into sentences, and joining their outputs so that no text is lost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..network.metadata import SourceLengths
from ..text.cutting import Part, cut_to_fit
from ..text.edits import Edit, apply_edits
from ..text.runaway import has_derailed
from ..text.tokenization import Tokenizer
from ..text.tokenization.restore import find_edits, restore
from .options import DecodingOptions
from .results import Decoded, DecodedLine, Hypothesis, LineOutput


def whole_line(line: str) -> list[Part]:
    """The parts of a line that is not split."""
    return [Part(0, len(line))]


def split_line(line: str, mode: str, tokenizer: Tokenizer, lengths: SourceLengths) -> list[Part]:
    """The parts in which to decode a `line`, for a `mode` of long, always or never.

    A line is long if it has more than `lengths.usual` pieces. It is cut between its sentences, and a sentence is cut
    further only if it has more than `lengths.longest`.
    """
    if mode == "never" or (mode == "long" and len(tokenizer.encode(line)) <= lengths.usual):
        return whole_line(line)
    parts = list(cut_to_fit(line, lambda text: len(tokenizer.encode(text)) <= lengths.longest))
    return parts or whole_line(line)


def _concatenate(hypotheses: Sequence[Hypothesis], has_prefix: bool, options: DecodingOptions) -> Hypothesis:
    """The parts' hypotheses as one, without the start and end tokens between them."""
    if len(hypotheses) == 1:
        return hypotheses[0]
    first, last = hypotheses[0], hypotheses[-1]
    start = 1 if has_prefix else 0
    tokens, token_scores = list(first.tokens[:start]), list(first.token_scores[:start])
    pieces: list[str] = []
    piece_scores: list[float] = []
    for hypothesis in hypotheses:
        tokens += hypothesis.tokens[start:-1]
        token_scores += hypothesis.token_scores[start:-1]
        pieces += hypothesis.pieces
        piece_scores += hypothesis.piece_scores[:-1]
    tokens.append(last.tokens[-1])
    token_scores.append(last.token_scores[-1])
    piece_scores.append(last.piece_scores[-1])
    score = sum(token_scores) / len(tokens) ** (0 if options.unnormalized else options.lenpen)
    return Hypothesis(pieces, piece_scores, score, tokens, token_scores, first.level)


def best_combinations(nbest_lists: Sequence[Sequence[Hypothesis]], count: int) -> list[tuple[int, ...]]:
    """The `count` best ways to take one hypothesis from each list, as their ranks. The first takes each list's first.

    A way's cost is the log-probability that its hypotheses lose against the first ones.
    """
    ways: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    for hypotheses in nbest_lists:
        totals = [sum(hypothesis.token_scores) for hypothesis in hypotheses]
        losses = [max(0.0, totals[0] - total) for total in totals]
        longer = [(cost + loss, (*ranks, rank)) for cost, ranks in ways for rank, loss in enumerate(losses)]
        ways = sorted(longer)[:count]
    return [ranks for _, ranks in ways]


class _PartOutput(NamedTuple):
    """What a hypothesis does to its part of a line. The edits' offsets are into the whole line."""

    edits: list[Edit]
    derailed: bool


@dataclass(frozen=True)
class LineJoiner:
    """Turns the hypotheses for a line's parts into outputs for the line.

    Attributes:
        has_prefix: whether each hypothesis starts with <s>.
        falls_back: whether a part keeps its source if its hypothesis ran away or stopped early.
    """

    tokenizer: Tokenizer
    options: DecodingOptions
    has_prefix: bool
    falls_back: bool

    def _part_output(self, line: str, part: Part, hypothesis: Hypothesis) -> _PartOutput:
        tokenizer, source = self.tokenizer, line[part.start : part.end]
        source_pieces = tokenizer.encode(source)
        if hypothesis.pieces == source_pieces:
            return _PartOutput([], derailed=False)
        seen, output = tokenizer.decode(source_pieces), tokenizer.decode(hypothesis.pieces)
        if self.falls_back and seen and has_derailed(seen, output):
            return _PartOutput([], derailed=True)
        if part.cut_before or part.cut_after:
            edits = [edit.moved(part.start) for edit in find_edits(source, hypothesis.pieces, tokenizer)]
            return _PartOutput([edit for edit in edits if not part.touches_cut(edit)], derailed=False)
        return _PartOutput([Edit(part.start, part.end, restore(source, hypothesis.pieces, tokenizer))], derailed=False)

    def _rankings(self, nbest_lists: Sequence[Sequence[Hypothesis]], count: int) -> list[tuple[int, ...]]:
        """For each output of the line, the rank of the hypothesis that it takes for each part."""
        # Samples are independent of each other, so they too are paired up in order.
        if len(nbest_lists) == 1 or count == 1 or self.options.stock.sampling:
            shortest = min(len(hypotheses) for hypotheses in nbest_lists)
            return [(rank,) * len(nbest_lists) for rank in range(min(count, shortest))]
        return best_combinations(nbest_lists, count)

    def _outputs(
        self, line: str, parts: Sequence[Part], nbest_lists: Sequence[Sequence[Hypothesis]], count: int
    ) -> list[LineOutput]:
        part_output: Callable[[int, int], _PartOutput] = cache(
            lambda index, rank: self._part_output(line, parts[index], nbest_lists[index][rank])
        )
        outputs = []
        for ranks in self._rankings(nbest_lists, count):
            taken = [part_output(index, rank) for index, rank in enumerate(ranks)]
            text = apply_edits(line, [edit for output in taken for edit in output.edits])
            hypotheses = [nbest_lists[index][rank] for index, rank in enumerate(ranks)]
            hypothesis = _concatenate(hypotheses, self.has_prefix, self.options)
            outputs.append(LineOutput(text, hypothesis, fallbacks=sum(output.derailed for output in taken)))
        return outputs

    def _nbest(self, line: str, parts: Sequence[Part], results: Sequence[Decoded]) -> list[LineOutput]:
        """Different pieces can give one text. Only the best of them is kept, unless they are samples."""
        nbest_lists, nbest = [result.hypotheses for result in results], self.options.nbest
        if nbest == 1 or self.options.stock.sampling:
            return self._outputs(line, parts, nbest_lists, nbest)
        by_text: dict[str, LineOutput] = {}
        for output in self._outputs(line, parts, nbest_lists, count=max(nbest, *map(len, nbest_lists))):
            by_text.setdefault(output.text, output)
        return list(by_text.values())[:nbest]

    def _proposals(self, line: str, parts: Sequence[Part], results: Sequence[Decoded]) -> list[LineOutput]:
        outputs = []
        for level in dict.fromkeys(hypothesis.level for hypothesis in results[0].proposals):
            nbest_lists = [
                [hypothesis for hypothesis in result.proposals if hypothesis.level == level] for result in results
            ]
            outputs += self._outputs(line, parts, nbest_lists, count=max(map(len, nbest_lists)))
        return outputs

    def join(self, line: str, parts: Sequence[Part], results: Sequence[Decoded]) -> DecodedLine:
        """The outputs for a `line`, from the `results` of decoding each of its `parts`."""
        proposals = self._proposals(line, parts, results) if self.options.all_levels else []
        return DecodedLine(line, self._nbest(line, parts, results), proposals)
