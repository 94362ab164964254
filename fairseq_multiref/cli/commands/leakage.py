"""Find the training sentences that are cognate with dev or test sentences, and remove the leak."""

import argparse
import json
import logging
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import check_folder, refuse_overwriting, staged_folder
from .. import options
from ..tables import print_table

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    parser.add_argument("--train", required=True, **files, help="becomes DIR/train.jsonl")
    parser.add_argument("--move", **files, help="sets whose cognates go into training, leaving DIR/test1.jsonl, ...")
    parser.add_argument("--frozen", **files, help="sets that never change: their cognates leave training")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results at DIR")
    parser.add_argument("--report-only", action="store_true", help="write the lists of pairs, and no corpus")
    parser.add_argument("--threshold", type=float, metavar="BLEU", help="cognate from this score up (default 60)")
    parser.add_argument(
        "--whole-records",
        action="store_true",
        help="the paper's rule: compare whole sources only, not their sentences or training's references",
    )
    parser.add_argument("--json", action="store_true", help="the table as a list, training first")
    options.add_reading(parser)


def _shown(row: dict[str, Any]) -> dict[str, str]:
    texts = {"corpus": row["corpus"], "role": row["role"]}
    for key in ("sources", "references", "leaked", "pairs", "identical", "sources_as_references", "references_seen"):
        figures = [row[name] for name in (key, f"{key}_before", f"{key}_after") if name in row]
        texts[key.replace("_", " ")] = " -> ".join(f"{figure:,}" for figure in figures)
    return texts


def run(args: argparse.Namespace) -> None:
    from ...corpus.cognates import THRESHOLD
    from ...corpus.leakage import HeldOut, remove_leakage
    from ...corpus.leakage_report import FILES, write_corpora, write_report

    threshold = THRESHOLD if args.threshold is None else args.threshold
    if not 1 < threshold <= 100:
        raise InputError("--threshold is a BLEU score, above 1 and up to 100")
    if not (args.move or args.frozen):
        raise InputError("give the dev and test sets, after --move or --frozen")
    refuse_overwriting([*args.train, *args.move, *args.frozen], [args.out])
    check_folder(args.out, FILES, args.overwrite)
    train = options.read(args, *args.train)
    sets = [HeldOut(name, options.read(args, name), movable=True) for name in args.move]
    if bare := [one.name for one in sets if not any(record.targets for record in one.records)]:
        raise InputError(f"{bare[0]} has no references to train on; give it after --frozen")
    sets += [HeldOut(name, options.read(args, name)) for name in args.frozen]

    outcome = remove_leakage(train, sets, threshold, args.whole_records)
    with staged_folder(args.out, FILES, args.overwrite) as folder:
        rows = write_report(" ".join(args.train), train, sets, outcome, folder)
        if not args.report_only:
            write_corpora(sets, outcome, folder)
    if args.json:
        print(json.dumps(rows, ensure_ascii=False))
    else:
        print_table(list(map(_shown, rows)))
    repeats = len(train) - len({record.source for record in train})
    remedy = f"{repeats:,} repeated training sources merged, and {len(outcome.deleted):,} leaking ones deleted"
    ending = "a report only: no corpus is written" if args.report_only else remedy
    logger.info(f"{args.out / 'pairs.tsv'}: {len(outcome.pairs):,} pairs; {ending}")
