"""Convert corpora to another format, clean them, or make a leaderboard submission."""

import argparse
import logging
from pathlib import Path

from ...corpus import Record
from ...corpus.cleaning import count_references, removed_lines
from ...corpus.progress import progress
from ...corpus.writers import LINES, aligned_paths, prediction_lines, stale_references, write_aligned
from ...errors import InputError
from ...files import refuse_overwriting, write_lines
from ...scoring.checks import check_alignment, check_tokenization
from ...scoring.hypotheses import FORMATS, read_hypotheses
from .. import options
from ..cleaning import add_cleaning, asks_for_cleaning, cleaned, print_steps
from ..m2_blocks import m2_blocks

logger = logging.getLogger(__name__)

_SUFFIXES = {".jsonl": "jsonl", ".para": "para", ".tsv": "para", ".st": "st", ".m2": "m2"}
_SUBMISSIONS = ["mucgec", "fcgec", "bea"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="joined in this order")
    parser.add_argument(
        "-o", "--out", required=True, type=Path, help="for aligned, the prefix of OUT.src, OUT.ref0, ..."
    )
    parser.add_argument(
        "--to",
        choices=[*LINES, "aligned", "m2", *_SUBMISSIONS],
        help=f"default: by OUT's ending ({', '.join(_SUFFIXES)})",
    )
    parser.add_argument("--hyp", metavar="FILE", help="a system's output, or its log, to write in place of references")
    parser.add_argument("--hyp-format", choices=FORMATS, help="default: recognised")
    parser.add_argument("--hyp-field", metavar="FIELD", help="the hypotheses' JSON key, or their column")
    options.add_reading(parser)
    add_cleaning(parser, "Nothing is cleaned unasked. What is removed is saved as OUT.removed.jsonl.")


def _with_hypotheses(records: list[Record], args: argparse.Namespace) -> list[Record]:
    hypotheses = read_hypotheses(args.hyp, len(records), args.hyp_format, args.encoding, args.hyp_field)
    sources = [record.source for record in records]
    check_alignment(hypotheses, sources)
    if args.to == "bea":
        check_tokenization(hypotheses, sources)
    return [Record(one.id, one.source, (text.strip(),)) for one, text in zip(records, hypotheses.texts, strict=True)]


def _write(records: list[Record], to: str, paths: list[Path], args: argparse.Namespace) -> None:
    if to == "lines" and args.hyp:
        return write_lines(args.out, prediction_lines(records))
    if to in LINES:
        return write_lines(args.out, progress(LINES[to](records), "writing"))
    if to == "aligned":
        return write_aligned(records, paths)
    if to == "m2":
        return write_lines(args.out, (block + "\n" for block in m2_blocks(records, ", ".join(args.files))))

    from ...corpus.submissions import write_bea, write_fcgec, write_mucgec

    if to == "bea":
        return write_bea(records, args.out)
    if to == "mucgec":
        return write_mucgec(records, args.out)
    write_fcgec(records, args.out, args.files[0], args.encoding)


def run(args: argparse.Namespace) -> None:
    if not (to := args.to or _SUFFIXES.get(Path(args.out.name.lower().removesuffix(".gz")).suffix)):
        raise InputError(f"{args.out}: give --to, or a name that ends in one of {', '.join(_SUFFIXES)}")
    if to in _SUBMISSIONS and asks_for_cleaning(args):
        raise InputError("a submission needs every sentence as it is, so it can't be cleaned")
    records = options.read(args, *args.files)
    records, steps = cleaned(_with_hypotheses(records, args) if args.hyp else records, args)
    paths = aligned_paths(records, args.out) if to == "aligned" else [args.out]
    removed = Path(f"{args.out}.removed.jsonl")
    stale = stale_references(args.out, paths) if to == "aligned" else []
    refuse_overwriting([*args.files, *args.exclude, args.hyp], [*paths, *stale, removed])
    if folders := [path for path in [*paths, *stale, removed] if path.is_dir()]:
        raise InputError(f"{folders[0]} is a folder")
    _write(records, to, paths, args)
    for path in stale:
        path.unlink()
        logger.info(f"{path}: removed, as it belongs to the files that have just been replaced")
    if steps:
        write_lines(removed, removed_lines(steps))
        print_steps(steps, records)
    else:
        removed.unlink(missing_ok=True)  # it told of the file that has just been replaced
    written = f"{len(records):,} sources, {count_references(records):,} references"
    if to == "lines":
        written = f"{len(records):,} {'hypotheses' if args.hyp else 'sources'}"
    logger.info(f"{','.join(map(str, paths))}: {written}")
