"""Convert corpora to another format, clean them, or make a leaderboard submission."""

import argparse
import logging
from pathlib import Path

from ...corpus import Record
from ...corpus.cleaning import count_references, removed_lines
from ...corpus.progress import progress
from ...corpus.writers import LINES, aligned_paths, write_aligned
from ...errors import InputError
from ...files import refuse_overwriting, write_lines
from ...scoring.checks import check_alignment
from ...scoring.hypotheses import FORMATS, read_hypotheses
from .. import options
from ..cleaning import add_cleaning, asks_for_cleaning, cleaned, print_steps

logger = logging.getLogger(__name__)

_SUFFIXES = {".jsonl": "jsonl", ".para": "para", ".tsv": "para", ".st": "st"}
_SUBMISSIONS = ["mucgec", "fcgec"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="joined in this order")
    parser.add_argument(
        "-o", "--out", required=True, type=Path, help="for aligned, the prefix of OUT.src, OUT.ref0, ..."
    )
    parser.add_argument(
        "--to", choices=[*LINES, "aligned", *_SUBMISSIONS], help=f"default: by OUT's ending ({', '.join(_SUFFIXES)})"
    )
    parser.add_argument("--hyp", metavar="FILE", help="a system's output, or its log, to write in place of references")
    parser.add_argument("--hyp-format", choices=FORMATS, help="default: recognised")
    options.add_reading(parser)
    add_cleaning(parser, "Nothing is cleaned unasked. What is removed is saved as OUT.removed.jsonl.")


def _with_hypotheses(records: list[Record], args: argparse.Namespace) -> list[Record]:
    hypotheses = read_hypotheses(args.hyp, len(records), args.hyp_format, args.encoding)
    check_alignment(hypotheses, [record.source for record in records])
    return [Record(one.id, one.source, (text.strip(),)) for one, text in zip(records, hypotheses.texts, strict=True)]


def _write(records: list[Record], to: str, paths: list[Path], args: argparse.Namespace) -> None:
    if to in LINES:
        return write_lines(args.out, progress(LINES[to](records), "writing"))
    if to == "aligned":
        return write_aligned(records, paths)

    from ...corpus.submissions import write_fcgec, write_mucgec

    if to == "mucgec":
        return write_mucgec(records, args.out)
    write_fcgec(records, args.out, args.files[0], args.encoding)


def run(args: argparse.Namespace) -> None:
    if not (to := args.to or _SUFFIXES.get(args.out.suffix.lower())):
        raise InputError(f"{args.out}: give --to, or a name that ends in one of {', '.join(_SUFFIXES)}")
    if to in _SUBMISSIONS and asks_for_cleaning(args):
        raise InputError("a submission needs every sentence as it is, so it can't be cleaned")
    records = options.read(args, *args.files)
    records, steps = cleaned(_with_hypotheses(records, args) if args.hyp else records, args)
    paths = aligned_paths(records, args.out) if to == "aligned" else [args.out]
    removed = Path(f"{args.out}.removed.jsonl")
    refuse_overwriting([*args.files, *args.exclude, args.hyp], [*paths, removed])
    if folders := [path for path in [*paths, removed] if path.is_dir()]:
        raise InputError(f"{folders[0]} is a folder")
    _write(records, to, paths, args)
    if steps:
        write_lines(removed, removed_lines(steps))
        print_steps(steps, records)
    else:
        removed.unlink(missing_ok=True)  # it told of the file that has just been replaced
    logger.info(f"{','.join(map(str, paths))}: {len(records):,} sources, {count_references(records):,} references")
