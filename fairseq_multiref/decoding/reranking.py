"""Choosing among, or combining, what a model proposes at its edit levels."""

from collections.abc import Sequence
from dataclasses import replace

from ..combining.candidates import Proposals
from ..combining.choosers import Chooser, by_language_model, by_softmax
from ..combining.consensus import THRESHOLD, Consensus
from ..errors import InputError
from ..network.vocabulary import Vocabulary
from .batches import SourceBatch, padded
from .options import DecodingOptions
from .results import Decoded, Hypothesis
from .searcher import Searcher


def build_chooser(options: DecodingOptions, vocabulary: Vocabulary) -> Chooser | None:
    """The function that ranks a source's candidate texts for `options.rerank`. None without reranking."""
    if not options.reranks:
        return None
    if not vocabulary.levels:
        raise InputError("--rerank needs a model with edit levels")
    if options.rerank_lm:
        return by_language_model(options.rerank_lm, vocabulary.levels.chinese)
    if options.rerank == "consensus":
        threshold = THRESHOLD if options.consensus_threshold is None else options.consensus_threshold
        return Consensus(vocabulary.levels.chinese, threshold)
    return by_softmax


def as_proposals(source: Sequence[int], hypotheses: Sequence[Hypothesis], vocabulary: Vocabulary) -> Proposals:
    """A source's ids and its hypotheses as a chooser takes them: as the texts that the model sees."""
    candidates = [hypothesis.as_candidate(vocabulary.text(hypothesis.tokens)) for hypothesis in hypotheses]
    return Proposals(vocabulary.text(source), candidates)


def _score_new_texts(searcher: Searcher, batch: SourceBatch, new_ids: dict[int, list[int]]) -> list[Hypothesis]:
    """`new_ids` has an output for some of the batch's rows. They are scored at the model's default level."""
    vocabulary = searcher.vocabulary
    assert vocabulary.levels
    references = padded(list(new_ids.values()), vocabulary.target.pad(), searcher.device)
    sources = SourceBatch(batch.tokens[list(new_ids)], references=references)
    return searcher.score(sources.at_levels([vocabulary.levels.default], vocabulary))


def rerank(
    searcher: Searcher, batch: SourceBatch, proposals: Sequence[Sequence[Hypothesis]], choose: Chooser
) -> list[Decoded]:
    """For each source of the `batch`, its `proposals` in the order that `choose` gives, with no text twice.

    A consensus may be a text that no level wrote. The models then score it in one more pass. It is left out if it
    is too long for them, or if its edits together break a fixed span.
    """
    vocabulary = searcher.vocabulary
    max_tokens = min(model.max_decoder_positions() for model in searcher.models)
    ranked: list[list[Hypothesis]] = []
    new_ids: dict[int, list[int]] = {}  # by row
    for row, (source, hypotheses) in enumerate(zip(batch.tokens.tolist(), proposals, strict=True)):
        offered = as_proposals(source, hypotheses, vocabulary)
        worst_first = sorted(zip(offered.candidates, hypotheses, strict=True), key=lambda pair: pair[0].score)
        best_by_text = {candidate.text: hypothesis for candidate, hypothesis in worst_first}
        texts = list(dict.fromkeys(choose(offered)))
        ranked.append([best_by_text[text] for text in texts if text in best_by_text])
        if texts[0] not in best_by_text:
            ids = vocabulary.output_ids(texts[0])
            fixed = batch.fixed[row] if batch.fixed else None
            if len(ids) <= max_tokens and (fixed is None or fixed.is_kept_by(ids)):
                new_ids[row] = ids
    if new_ids:
        for row, hypothesis in zip(new_ids, _score_new_texts(searcher, batch, new_ids), strict=True):
            ranked[row].insert(0, replace(hypothesis, level=vocabulary.default_level))
    return [Decoded(hypotheses, offered) for hypotheses, offered in zip(ranked, proposals, strict=True)]
