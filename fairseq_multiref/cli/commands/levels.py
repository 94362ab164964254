"""Score each edit level and each way of choosing among them, from the file that --candidates wrote."""

import argparse
import json

from ...combining.consensus import THRESHOLD
from ...scoring import PRESETS, Scorer, read_gold
from ...scoring.settings import OPTIONS
from ..options import add_language, add_reading, fields
from ..tables import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", metavar="CANDIDATES", help="the file that fairseq-generate --candidates wrote")
    parser.add_argument(
        "--metric", "--preset", required=True, choices=[*OPTIONS, *PRESETS], help="a metric, or a benchmark's preset"
    )
    parser.add_argument(
        "--gold", nargs="+", required=True, metavar="FILE", help="a corpus, or reference files with --source"
    )
    parser.add_argument("--source", metavar="FILE", help="the sentences that the reference files correct")
    parser.add_argument("--lm", metavar="FILE", help="a KenLM model, to score that chooser too")
    parser.add_argument(
        "--consensus-threshold", type=float, default=THRESHOLD, metavar="T", help="default: %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with scores from 0 to 1")
    add_language(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    from ...combining.analysis import Analysis, shown

    gold = read_gold(args.gold, args.source, args.format, args.encoding, fields(args))
    scorer = Scorer(gold, args.metric, name=", ".join(args.gold), language=args.language)
    table = Analysis(args.candidates, scorer).table(args.lm, args.consensus_threshold)
    if args.json:
        print(json.dumps({"rows": table, "signature": scorer.signature}))
    else:
        print_table([{"output": name} | shown(values) for name, values in table.items()])
        print(scorer.signature)
