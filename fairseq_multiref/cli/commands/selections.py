"""Compare the references that MLD and a trained model's MinL pick, and have people judge where they differ."""

import argparse
import json
import logging
import random
from dataclasses import asdict
from pathlib import Path

from ...corpus import Record
from ...corpus.cleaning import merge
from ...errors import InputError
from ...files import check_folder, refuse_overwriting, staged_folder, write_lines
from .. import options
from ..tables import print_table

logger = logging.getLogger(__name__)

_PICKS = "picks.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", nargs="?", metavar="CHECKPOINT")
    parser.add_argument("files", nargs="*", metavar="FILE", help="the training corpus")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for every pick, a sheet to judge, and its key")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results at DIR")
    parser.add_argument(
        "--sample", type=options.positive, default=300, metavar="N", help="the sheet's rows (default 300)"
    )
    parser.add_argument("--limit", type=options.positive, metavar="N", help="look at N random sources, not all")
    parser.add_argument("--seed", type=int, default=1, help="for --limit and the sheet (default 1)")
    parser.add_argument("--precision", choices=["fp32", "bf16", "auto"], default="fp32", help="default fp32")
    parser.add_argument("--json", action="store_true", help="print JSON, with shares from 0 to 1")
    judged = parser.add_argument_group("tallying", "In place of CHECKPOINT and FILE.")
    judged.add_argument("--tally", type=Path, metavar="SHEET", help="count the outcomes on a judged sheet")
    judged.add_argument("--key", type=Path, help="default: the one beside the sheet")
    options.add_reading(parser)


def _tally(args: argparse.Namespace) -> None:
    from ...training.selections.judging import KEY, tally

    counts = tally(args.tally, args.key or args.tally.with_name(KEY), args.encoding)
    if args.json:
        print(json.dumps(counts))
        return
    unjudged = counts.pop("unjudged")
    judged = sum(counts.values())
    labels = {"only_mld": "only MLD's", "only_minl": "only MinL's"}
    print_table(
        [
            {"good": labels.get(outcome, outcome), "items": f"{count:,}", "share": f"{count / judged:.1%}"}
            for outcome, count in counts.items()
        ]
    )
    print(f"{unjudged:,} items are not judged")


def _read_records(args: argparse.Namespace) -> list[Record]:
    """The sources that have several references, or a sample of --limit of them, in order."""
    records = [record for record in merge(options.read(args, *args.files)) if len(set(record.targets)) > 1]
    if args.limit and args.limit < len(records):
        sampled = random.Random(args.seed).sample(range(len(records)), args.limit)
        records = [records[index] for index in sorted(sampled)]
    return records


def _compare(args: argparse.Namespace) -> None:
    from ...training.selections.judging import KEY, SHEET, write_blind_sheet
    from ...training.selections.picks import overlap

    own_files = [_PICKS, SHEET, KEY]
    if args.out:
        refuse_overwriting([args.checkpoint, *args.files], [args.out])
        check_folder(args.out, own_files, args.overwrite)
    records = _read_records(args)

    from ...training.selections.model import find_picks  # imports fairseq, which is slow

    picks = find_picks(args.checkpoint, records, args.precision) if records else []
    if not picks:
        raise InputError(f"{', '.join(args.files)}: no source has several references for this model to choose from")
    if args.out:
        with staged_folder(args.out, own_files, args.overwrite) as folder:
            write_lines(folder / _PICKS, (json.dumps(asdict(pick), ensure_ascii=False) for pick in picks))
            items = write_blind_sheet(picks, args.sample, args.seed, folder)
        logger.info(f"{args.out / SHEET}: {items:,} disagreements to judge; give the judges this file alone")

    found = overlap(picks)
    if args.json:
        print(json.dumps(asdict(found)))
        return
    row = {
        "sources": f"{found.sources:,}",
        "same": f"{found.same:,}",
        "different": f"{found.different:,}",
        "overlap": f"{found.overlap:.2%}",
        "by chance": f"{found.by_chance:.2%}",
    }
    print_table([row])


def run(args: argparse.Namespace) -> None:
    if args.tally and not args.checkpoint:
        _tally(args)
    elif args.files and not args.tally:
        _compare(args)
    else:
        raise InputError("give a checkpoint and its training corpus, or else --tally SHEET")
