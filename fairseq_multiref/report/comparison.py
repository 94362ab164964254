"""The page of `multiref score --html`: systems against the gold, by error type and edit by edit.

The page gets its long list of edits or sentences as JSON, which its script filters and draws a part at a time.
"""

from collections.abc import Sequence
from pathlib import PurePath

from ..corpus.m2 import record_block
from ..corpus.records import NO_ERROR
from ..scoring import EditScore, GleuScore, Score, Scorer
from .comparison_tables import TypeTable, edit_differences, gleu_differences, score_table
from .diffs import diff_pieces
from .rendering import render
from .verdicts import NO_TYPE, compare_edits


def short_names(files: Sequence[str]) -> list[str]:
    """Short, distinct names for files, without what their paths share: a/x/out.txt and a/y/out.txt give x and y."""
    paths = [PurePath(file) for file in files]
    same_suffix = len({path.suffix for path in paths}) == 1
    parts = [[*path.parent.parts, path.stem if same_suffix else path.name] for path in paths]
    for end in (0, -1):
        while all(len(own) > 1 and own[end] == parts[0][end] for own in parts):
            for own in parts:
                del own[end]
    names = [own[-1] for own in parts]
    if len(set(names)) < len(names):
        names = [str(PurePath(*own)) for own in parts]
    if len(set(names)) < len(names):
        return [f"{name} ({number})" for number, name in enumerate(names, 1)]
    return names


def _references(scorer: Scorer, index: int) -> dict[int, str]:
    """A sentence's references, by the numbers that the metric knows them by."""
    record = scorer.metric.gold[index]
    references = dict(enumerate(record.references))
    if record.m2 and scorer.metric.settings.metric != "gleu":
        block = record_block(record)
        references = dict(zip(sorted(block.by_annotator()), map(" ".join, block.corrected()), strict=True))
    return {number: record.source if text == NO_ERROR else text for number, text in references.items()}


def _diffs(scorer: Scorer, scores: Sequence[Score], index: int) -> dict[str, object]:
    """A sentence's outputs and references, as diffs against its source."""
    source, references = scorer.sources[index], _references(scorer, index)
    return {
        "outputs": [diff_pieces(source, score.hypotheses[index], scorer.chinese) for score in scores],
        "references": {number: diff_pieces(source, text, scorer.chinese) for number, text in references.items()},
    }


def _edit_variables(scorer: Scorer, names: list[str], scores: list[EditScore], type_level: str) -> dict[str, object]:
    """What edits.html needs."""
    metric = scorer.metric
    edits = compare_edits(metric, scores, type_level)
    tokens = metric.source_tokens
    sentences = {}
    for index in sorted({edit.sentence for edit in edits}):
        annotators = [score.by_sentence[index].reference for score in scores]
        sentences[index] = {"tokens": tokens[index], "annotators": annotators, **_diffs(scorer, scores, index)}
    by_type = TypeTable(metric, names, edits)
    listed_false = sum(len(sentence.false) for score in scores for sentence in score.by_sentence)
    return {
        "data": {
            "systems": names,
            "separator": metric.token_separator,
            "untyped": NO_TYPE,
            "sentences": sentences,
            "edits": [vars(edit) for edit in edits],
        },
        "differences": edit_differences(names, edits),
        "by_type": by_type.table(),
        "types": sorted(by_type.types()),
        "uncounted_false": listed_false - sum(score.fp for score in scores),
    }


def _gleu_variables(scorer: Scorer, names: list[str], scores: list[GleuScore]) -> dict[str, object]:
    """What gleu.html needs."""
    sentences = [
        {"index": index, "gleu": [score.by_sentence[index] for score in scores], **_diffs(scorer, scores, index)}
        for index in range(len(scorer.sources))
    ]
    return {"data": {"systems": names, "sentences": sentences}, "differences": gleu_differences(names, scores)}


def comparison_page(scorer: Scorer, files: Sequence[str], scores: Sequence[Score], type_level: str = "full") -> str:
    """One self-contained HTML page that shows one or more systems against the gold.

    Args:
        scorer: what gave the scores.
        files: each system's file name, or any other name for it.
        scores: each system's score. The others are compared with the first.
        type_level: how finely error types are told apart: "operation", "category" or "full".
    """
    names = short_names(files)
    edit_scores = [score for score in scores if isinstance(score, EditScore)]
    gleu_scores = [score for score in scores if isinstance(score, GleuScore)]
    if edit_scores:
        template, variables = "edits.html", _edit_variables(scorer, names, edit_scores, type_level)
    else:
        template, variables = "gleu.html", _gleu_variables(scorer, names, gleu_scores)
    return render(
        template,
        files=files,
        systems=names,
        metric=scorer.metric.settings.metric,
        signature=scorer.signature,
        text_language="zh" if scorer.chinese else "en",
        scores=score_table(scorer.metric, names, scores),
        **variables,
    )
