"""Score hypotheses as the official scorers do."""

import argparse
import gc
import json
import logging
import os
from pathlib import Path

from ...corpus.m2 import format_m2
from ...errors import InputError
from ...files import refuse_overwriting, write_text
from ...report.figures import Figures, table_row
from ...scoring import EditScore, Score, Scorer, read_hypotheses
from ...scoring.hypotheses import FORMATS
from ...scoring.settings import CHOICES
from ...scoring.spans import SpanMetric, types_by
from .. import scoring_options
from ..tables import print_table

logger = logging.getLogger(__name__)

_SETTING_HELP = {
    "mode": "cherrant, errant: what must agree for an edit to count",
    "tokens": "cherrant: NaSGEC uses BERT's word pieces",
    "punctuation": "cherrant: remove the marks that FCGEC lists",
    "correct_sentences": "cherrant: FCGEC skips the gold sentences that have no error",
    "alignments": "cherrant: pool the edits of all cheapest alignments, or take the first",
    "draw": "gleu: whose random draw of references; published scores use Python 2's",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    scoring_options.add_gold(parser)
    parser.add_argument(
        "--hyp", nargs="+", action="extend", default=[], metavar="FILE", help="several are tested against the first"
    )
    parser.add_argument("--hyp-format", choices=FORMATS, help="default: recognised; --format is the gold's")
    parser.add_argument(
        "--hyp-field", metavar="FIELD", help="the hypotheses' JSON key, or their column's name or number from 1"
    )
    settings = parser.add_argument_group("settings")
    settings.add_argument("--beta", type=float, help="the weight of recall in F (default 0.5)")
    for name, text in _SETTING_HELP.items():
        settings.add_argument("--" + name.replace("_", "-"), choices=CHOICES[name], help=text)
    settings.add_argument("--max-references", type=int, metavar="K", help="cherrant, errant: use only the first K")
    settings.add_argument("--only-references", type=int, metavar="K", help="cherrant, errant: only sentences with K")
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="scores from 0 to 1; a list for several hypothesis files")
    output.add_argument(
        "--by-type",
        nargs="?",
        const="full",
        choices=["operation", "category", "full"],
        help="cherrant, errant: also score each type of edit",
    )
    output.add_argument("--per-sentence", action="store_true", help="also score each sentence")
    output.add_argument(
        "--html", type=Path, metavar="PAGE", help="a page that compares the systems by error type, and edit by edit"
    )
    output.add_argument("--write-m2", type=Path, metavar="FILE", help="the extracted edits of the hypotheses")
    output.add_argument("--write-gold-m2", type=Path, metavar="FILE", help="the extracted edits of the references")


def _check_files(args: argparse.Namespace) -> None:
    if not args.hyp and (args.html or not args.write_gold_m2):
        raise InputError("give --hyp")
    if args.write_m2 and len(args.hyp) != 1:
        raise InputError("give --hyp; with --write-m2, exactly one file")
    outputs = [path for path in (args.html, args.write_m2, args.write_gold_m2) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("--html, --write-m2 and --write-gold-m2 must name different files")
    refuse_overwriting([*args.gold, *args.hyp, args.source], outputs)


def _figures_by_type(score: Score, level: str, beta: float) -> dict[str, dict[str, float]]:
    return {name: counts.values(beta) for name, counts in types_by(score.types, level).items()}


def _significance(scorer: Scorer, scores: list[Score]) -> list[Figures]:
    """Each system's interval and p-value, if there are several systems."""
    if len(scores) == 1:
        return [{}]
    from ...scoring.significance import bootstrap  # numpy is slow to import

    return [result._asdict() for result in bootstrap(scorer.metric, scores)]


def _print_json(args: argparse.Namespace, scores: list[Score], tests: list[Figures], beta: float) -> None:
    results = []
    for name, score, test in zip(args.hyp, scores, tests, strict=True):
        result = {"hypothesis": name, **score.values, "signature": score.signature}
        if args.by_type:
            result["types"] = _figures_by_type(score, args.by_type, beta)
        if args.per_sentence:
            result["sentences"] = score.sentences
        results.append({**result, **test})
    print(json.dumps(results if len(results) > 1 else results[0], ensure_ascii=False))


def _print_tables(args: argparse.Namespace, scores: list[Score], tests: list[Figures], beta: float) -> None:
    def print_details(name: str, rows: list[Figures]) -> None:
        if rows:
            print(name)
            print_table([table_row(row, beta) for row in rows])
            print()

    totals = []
    for name, score, test in zip(args.hyp, scores, tests, strict=True):
        if args.per_sentence:
            print_details(name, [{"sentence": number, **row} for number, row in enumerate(score.sentences, 1)])
        if args.by_type:
            by_type = _figures_by_type(score, args.by_type, beta)
            print_details(name, [{"type": edit_type, **row} for edit_type, row in by_type.items()])
        totals.append(table_row({"hypothesis": name, **score.values, **test}, beta))
    print_table(totals)
    print(scores[0].signature)


def run(args: argparse.Namespace) -> None:
    gc.disable()  # scoring makes millions of small objects, and no cycles
    os.environ["PYPINYIN_NO_PHRASES"] = "1"  # ChERRANT reads single characters, and the phrases are slow to load
    _check_files(args)
    scorer = scoring_options.make_scorer(args)
    if isinstance(scorer.metric, SpanMetric):
        if args.write_gold_m2:
            write_text(args.write_gold_m2, format_m2(scorer.metric.gold_blocks))
    elif args.by_type or args.write_m2 or args.write_gold_m2:
        raise InputError("--by-type, --write-m2 and --write-gold-m2 need cherrant or errant")
    if not args.hyp:
        return

    language = "zh" if scorer.chinese else "en"
    scores = []
    for name in args.hyp:
        hypotheses = read_hypotheses(
            name, len(scorer.sources), args.hyp_format, args.encoding, args.hyp_field, language
        )
        scores.append(scorer.score(hypotheses))
    if args.write_m2:
        assert isinstance(scores[0], EditScore)
        write_text(args.write_m2, format_m2(scores[0].blocks))
    if args.html:
        from ...report.comparison import comparison_page

        write_text(args.html, comparison_page(scorer, args.hyp, scores, args.by_type or "full"))
        logger.info(f"The comparison is in {args.html}")
    print_results = _print_json if args.json else _print_tables
    print_results(args, scores, _significance(scorer, scores), scorer.metric.settings.beta)
