"""Decoding with edit levels: at one of them, or at all in one batch, with a choice among the outputs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.sequence_scorer import SequenceScorer
from torch import Tensor

from ..combining.candidates import Proposals
from ..combining.choosers import Chooser
from ..network.vocabulary import Vocabulary
from .printing import Hypotheses, as_candidate

Sample = dict[str, Any]


def at_levels(sample: Sample, levels: Sequence[int], vocabulary: Vocabulary) -> Sample:
    """A batch with each source once for each of `levels`, in turn, and that level's token after any <s>."""
    inputs, count = sample["net_input"], len(levels)

    def repeated(value: Any) -> Any:
        return value.repeat_interleave(count, 0) if isinstance(value, Tensor) else value

    sources = repeated(inputs["src_tokens"])
    marks = sources.new_tensor([vocabulary.level_ids[level - 1] for level in levels]).repeat(len(sources) // count)
    places = (sources != vocabulary.source.pad()).int().argmax(1, keepdim=True) + vocabulary.bos
    columns = torch.arange(sources.shape[1] + 1, device=sources.device)
    marked = sources.gather(1, columns - (columns > places).long()).scatter(1, places, marks[:, None])
    net_input = {key: repeated(value) for key, value in inputs.items()}
    net_input |= {"src_tokens": marked, "src_lengths": (marked != vocabulary.source.pad()).sum(1)}
    return {key: repeated(value) for key, value in sample.items()} | {"net_input": net_input}


def _scored(texts: list[str], sample: Sample, models: list[Any], vocabulary: Vocabulary) -> Hypotheses:
    """A hypothesis with the model's scores for each text, given the sample's source in its row."""
    pad, eos, inputs = vocabulary.target.pad(), vocabulary.target.eos(), sample["net_input"]
    targets = [inputs["src_tokens"].new_tensor(vocabulary.ids(text)) for text in texts]
    shifted = collate_tokens(targets, pad, eos, move_eos_to_beginning=True)
    batch = {"net_input": inputs | {"prev_output_tokens": shifted}, "target": collate_tokens(targets, pad)}
    return SequenceScorer(vocabulary.target).generate(models, batch)


def rerank(
    search: Callable[[Sample], Hypotheses], sample: Sample, choose: Chooser, models: list[Any], vocabulary: Vocabulary
) -> Hypotheses:
    """Each source's chosen outputs. The first also has "proposals", the hypotheses of all levels with their "level"."""
    assert vocabulary.levels
    levels, inputs = vocabulary.levels.numbers, sample["net_input"]
    found = iter(search(at_levels(sample, levels, vocabulary)))
    longest = min(model.max_decoder_positions() for model in models)
    results: Hypotheses = []
    merged: dict[int, str] = {}  # texts that no level wrote
    for row, source in enumerate(inputs["src_tokens"].tolist()):
        pool: list[dict[str, Any]] = [hypothesis | {"level": level} for level in levels for hypothesis in next(found)]
        candidates = [as_candidate(one, vocabulary.text(one["tokens"].tolist())) for one in pool]
        by_text = {
            candidates[at].text: pool[at] for at in sorted(range(len(pool)), key=lambda at: candidates[at].score)
        }
        texts = list(dict.fromkeys(choose(Proposals(vocabulary.text(source), candidates))))
        if texts[0] not in by_text and len(vocabulary.ids(texts[0])) <= longest:
            merged[row] = texts[0]
        results.append([by_text[text] | {"proposals": pool} for text in texts if text in by_text])
    if merged:
        rows = {"net_input": {"src_tokens": inputs["src_tokens"][list(merged)]}}
        rows = at_levels(rows, [vocabulary.levels.default], vocabulary)
        for row, (hypothesis,) in zip(merged, _scored(list(merged.values()), rows, models, vocabulary), strict=True):
            results[row].insert(0, results[row][0] | hypothesis)
    return results
