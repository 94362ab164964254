"""Score hypotheses as the official scorers do."""

import argparse
import dataclasses
import gc
import json
import os
from pathlib import Path
from typing import Any

from ...corpus.m2 import format_m2
from ...errors import InputError
from ...files import refuse_overwriting, write_text
from ...scoring import PRESETS, Score, Scorer, Settings, read_gold, read_hypotheses
from ...scoring.hypotheses import FORMATS
from ...scoring.settings import CHOICES
from ...scoring.spans import SpanMetric, types_by
from .. import options
from ..tables import print_table

_HELP = {
    "mode": "cherrant, errant: what must agree for an edit to count",
    "tokens": "cherrant: NaSGEC uses BERT's word pieces",
    "punctuation": "cherrant: remove the marks that FCGEC lists",
    "correct_sentences": "cherrant: FCGEC skips the gold sentences that have no error",
    "alignments": "cherrant: pool the edits of all cheapest alignments, or take the first",
    "draw": "gleu: whose random draw of references; published scores use Python 2's",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", choices=CHOICES["metric"])
    parser.add_argument(
        "--preset", choices=PRESETS, type=lambda name: name.lower().replace("-", ""), help="a benchmark's protocol"
    )
    parser.add_argument(
        "--gold", nargs="+", required=True, metavar="FILE", help="a corpus, or reference files with --source"
    )
    parser.add_argument("--source", metavar="FILE")
    parser.add_argument(
        "--hyp", nargs="+", action="extend", default=[], metavar="FILE", help="several are tested against the first"
    )
    parser.add_argument("--hyp-format", choices=FORMATS, help="default: recognised; --format is the gold's")
    parser.add_argument(
        "--hyp-field", metavar="FIELD", help="the hypotheses' JSON key, or their column's name or number from 1"
    )
    options.add_reading(parser)
    settings = parser.add_argument_group("settings")
    settings.add_argument("--beta", type=float, help="the weight of recall in F (default 0.5)")
    for name, text in _HELP.items():
        settings.add_argument("--" + name.replace("_", "-"), choices=CHOICES[name], help=text)
    settings.add_argument("--max-references", type=int, metavar="K", help="cherrant, errant: use only the first K")
    settings.add_argument("--only-references", type=int, metavar="K", help="cherrant, errant: only sentences with K")
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="scores from 0 to 1; a list for several hypothesis files")
    output.add_argument(
        "--by-type", nargs="?", const="full", choices=["operation", "category", "full"], help="cherrant, errant"
    )
    output.add_argument("--per-sentence", action="store_true")
    output.add_argument("--write-m2", type=Path, metavar="FILE", help="the extracted edits of the hypotheses")
    output.add_argument("--write-gold-m2", type=Path, metavar="FILE", help="those of the references")


def _settings(args: argparse.Namespace) -> Settings:
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(Settings)}
    given = {name: value for name, value in given.items() if value is not None}
    if not args.preset:
        if not args.metric:
            raise InputError("give --metric or --preset")
        return Settings(**given)
    if args.metric not in (None, PRESETS[args.preset].metric):
        raise InputError(f"--preset {args.preset} is scored with {PRESETS[args.preset].metric}, not {args.metric}")
    return dataclasses.replace(PRESETS[args.preset], **given)


def _report(score: Score, args: argparse.Namespace, beta: float) -> dict[str, Any]:
    report: dict[str, Any] = score.values | {"signature": score.signature}
    if args.by_type:
        report["types"] = {kind: counts.values(beta) for kind, counts in types_by(score.types, args.by_type).items()}
    if args.per_sentence:
        report["sentences"] = score.sentences
    return report


def _print(reports: list[dict[str, Any]], beta: float) -> None:
    names = {"tp": "TP", "fp": "FP", "fn": "FN", "precision": "P", "recall": "R", "f": f"F{beta:g}", "gleu": "GLEU"}
    names |= {"edit_rate": "edit rate", "low": "95% from", "high": "to"}

    def shown(row: dict[str, Any]) -> dict[str, str]:
        texts = {
            key: "" if value is None else str(value)
            for key, value in row.items()
            if key not in ("signature", "types", "sentences")
        }
        texts |= {
            key: f"{100 * row[key]:.2f}"
            for key in row.keys() & {"precision", "recall", "f", "gleu", "deviation", "low", "high"}
        }
        return {names.get(key, key): text for key, text in texts.items()}

    for report in reports:
        details = [[{"sentence": number} | row for number, row in enumerate(report.get("sentences", ()), 1)]]
        details += [[{"type": kind} | row for kind, row in report.get("types", {}).items()]]
        for rows in filter(None, details):
            print(report["hypothesis"])
            print_table(list(map(shown, rows)))
            print()
    print_table(list(map(shown, reports)))
    print(reports[0]["signature"])


def run(args: argparse.Namespace) -> None:
    gc.disable()  # scoring makes millions of small objects, and no cycles
    os.environ["PYPINYIN_NO_PHRASES"] = "1"  # ChERRANT reads single characters, and the phrases are slow to load
    settings = _settings(args)
    if (not args.hyp and not args.write_gold_m2) or (args.write_m2 and len(args.hyp) != 1):
        raise InputError("give --hyp; with --write-m2, exactly one file")
    refuse_overwriting([*args.gold, *args.hyp, args.source], [args.write_m2, args.write_gold_m2])
    gold = read_gold(args.gold, args.source, args.format, args.encoding, options.fields(args))
    scorer = Scorer(gold, settings, name=", ".join(args.gold))
    if isinstance(scorer.metric, SpanMetric):
        if args.write_gold_m2:
            write_text(args.write_gold_m2, format_m2(scorer.metric.gold_blocks))
    elif args.by_type or args.write_m2 or args.write_gold_m2:
        raise InputError("--by-type, --write-m2 and --write-gold-m2 need cherrant or errant")

    outputs = (read_hypotheses(name, len(gold), args.hyp_format, args.encoding, args.hyp_field) for name in args.hyp)
    scores = list(map(scorer.score, outputs))
    if args.write_m2:
        write_text(args.write_m2, format_m2(scores[0].blocks))
    reports = [
        {"hypothesis": name} | _report(score, args, settings.beta) for name, score in zip(args.hyp, scores, strict=True)
    ]
    if len(scores) > 1:
        from ...scoring.significance import bootstrap

        reports = [report | test for report, test in zip(reports, bootstrap(scorer.metric, scores), strict=True)]
    if reports and args.json:
        print(json.dumps(reports if len(reports) > 1 else reports[0], ensure_ascii=False))
    elif reports:
        _print(reports, settings.beta)
