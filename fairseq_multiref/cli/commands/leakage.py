"""Find the training sentences that are cognate with dev or test sentences, and remove the leak."""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import check_folder, refuse_overwriting, staged_folder
from .. import options
from ..tables import print_table

logger = logging.getLogger(__name__)

_COLUMNS = ("sources", "references", "leaked", "pairs", "identical", "sources_as_references", "references_seen")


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
    options.add_language(parser)
    options.add_reading(parser)


def _table_row(figures: dict[str, str | int]) -> dict[str, str]:
    """A corpus's figures as text. One that the remedies change is shown as "before -> after"."""
    row = {"corpus": str(figures["corpus"]), "role": str(figures["role"])}
    for column in _COLUMNS:
        if f"{column}_before" in figures:
            cell = f"{figures[f'{column}_before']:,} -> {figures[f'{column}_after']:,}"
        elif column in figures:
            cell = f"{figures[column]:,}"
        else:
            cell = ""
        row[column.replace("_", " ")] = cell
    return row


def run(args: argparse.Namespace) -> None:
    from ...corpus.cognates import THRESHOLD
    from ...corpus.leakage import HeldOut, remove_leakage
    from ...corpus.leakage_report import OWN_FILES, write_corpora, write_report

    threshold = THRESHOLD if args.threshold is None else args.threshold
    if not 1 < threshold <= 100:
        raise InputError("--threshold is a BLEU score, above 1 and up to 100")
    if not (args.move or args.frozen):
        raise InputError("give the dev and test sets, after --move or --frozen")
    refuse_overwriting([*args.train, *args.move, *args.frozen], [args.out])
    check_folder(args.out, OWN_FILES, args.overwrite)

    train = options.read(args, *args.train)
    chinese = options.is_chinese_corpus(args, train)
    sets = []
    for name in args.move:
        records = options.read(args, name)
        if not any(record.targets for record in records):
            raise InputError(f"{name} has no references to train on; give it after --frozen")
        sets.append(HeldOut(name, records, movable=True))
    sets += [HeldOut(name, options.read(args, name)) for name in args.frozen]

    outcome = remove_leakage(train, sets, chinese, threshold, args.whole_records)
    with staged_folder(args.out, OWN_FILES, args.overwrite) as folder:
        train_figures, set_figures = write_report(" ".join(args.train), train, sets, outcome, chinese, folder)
        if not args.report_only:
            write_corpora(sets, outcome, folder)

    rows = [asdict(train_figures), *map(asdict, set_figures)]
    if args.json:
        print(json.dumps(rows, ensure_ascii=False))
    else:
        print_table([_table_row(row) for row in rows])
    if args.report_only:
        done = "a report only: no corpus is written"
    else:
        repeats = len(train) - len({record.source for record in train})
        done = f"{repeats:,} repeated training sources merged, and {len(outcome.deleted):,} leaking ones deleted"
    logger.info(f"{args.out / 'pairs.tsv'}: {len(outcome.leaks):,} pairs; {done}")
