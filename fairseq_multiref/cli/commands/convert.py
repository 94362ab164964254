"""Convert corpora to another format, clean them, or make a leaderboard submission."""

import argparse
import logging
from pathlib import Path

from ...corpus import Record
from ...corpus.cleaning import count_references, removed_lines
from ...corpus.progress import progress
from ...corpus.submissions import write_bea, write_fcgec, write_mucgec
from ...corpus.writers import LINE_WRITERS, aligned_paths, prediction_lines, stale_references, write_aligned
from ...errors import InputError
from ...files import refuse_overwriting, write_lines
from ...scoring.checks import check_alignment, check_tokenization
from ...scoring.hypotheses import FORMATS, read_hypotheses
from .. import options
from ..cleaning import add_cleaning, asks_for_cleaning, cleaned, print_steps
from ..m2_blocks import m2_blocks

logger = logging.getLogger(__name__)

_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".para": "para", ".tsv": "para", ".st": "st", ".m2": "m2"}
_SUBMISSIONS = ["mucgec", "fcgec", "bea"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="joined in this order")
    parser.add_argument(
        "-o", "--out", required=True, type=Path, help="for aligned, the prefix of OUT.src, OUT.ref0, ..."
    )
    parser.add_argument(
        "--to",
        choices=[*LINE_WRITERS, "aligned", "m2", *_SUBMISSIONS],
        help=f"default: by OUT's ending ({', '.join(_FORMAT_OF_SUFFIX)})",
    )
    parser.add_argument("--hyp", metavar="FILE", help="a system's output, or its log, to write in place of references")
    parser.add_argument("--hyp-format", choices=FORMATS, help="default: recognised")
    parser.add_argument("--hyp-field", metavar="FIELD", help="the hypotheses' JSON key, or their column")
    options.add_language(parser)
    options.add_reading(parser)
    add_cleaning(parser, "Nothing is cleaned unasked. What is removed is saved as OUT.removed.jsonl.")


def _with_hypotheses(records: list[Record], args: argparse.Namespace) -> list[Record]:
    """The records, each with its line of --hyp as its only reference."""
    hypotheses = read_hypotheses(args.hyp, len(records), args.hyp_format, args.encoding, args.hyp_field)
    sources = [record.source for record in records]
    check_alignment(hypotheses, sources)
    if args.to == "bea":
        check_tokenization(hypotheses, sources)
    pairs = zip(records, hypotheses.texts, strict=True)
    return [Record(record.id, record.source, (text.strip(),)) for record, text in pairs]


def _output_format(args: argparse.Namespace) -> str:
    if args.to:
        return args.to
    suffix = Path(args.out.name.lower().removesuffix(".gz")).suffix
    if suffix not in _FORMAT_OF_SUFFIX:
        raise InputError(f"{args.out}: give --to, or a name that ends in one of {', '.join(_FORMAT_OF_SUFFIX)}")
    return _FORMAT_OF_SUFFIX[suffix]


def _write_file(records: list[Record], format: str, chinese: bool, args: argparse.Namespace) -> None:
    """Writes --out, in any format that is one file."""
    if format == "lines" and args.hyp:
        write_lines(args.out, prediction_lines(records))
    elif format in LINE_WRITERS:
        write_lines(args.out, progress(LINE_WRITERS[format](records), "writing"))
    elif format == "m2":
        blocks = m2_blocks(records, ", ".join(args.files), chinese)
        write_lines(args.out, (block + "\n" for block in blocks))
    elif format == "bea":
        write_bea(records, args.out)
    elif format == "mucgec":
        write_mucgec(records, args.out)
    else:
        write_fcgec(records, args.out, args.files[0], args.encoding)


def run(args: argparse.Namespace) -> None:
    format = _output_format(args)
    if format in _SUBMISSIONS and asks_for_cleaning(args):
        raise InputError("a submission needs every sentence as it is, so it can't be cleaned")
    records = options.read(args, *args.files)
    chinese = options.is_chinese_corpus(args, records)
    if args.hyp:
        records = _with_hypotheses(records, args)
    records, steps = cleaned(records, args, chinese)

    paths, stale_paths = [args.out], []
    if format == "aligned":
        paths = aligned_paths(records, args.out)
        stale_paths = stale_references(args.out, paths)
    removed_path = Path(f"{args.out}.removed.jsonl")
    replaced = [*paths, *stale_paths, removed_path]
    refuse_overwriting([*args.files, *args.exclude, args.hyp], replaced)
    for path in replaced:
        if path.is_dir():
            raise InputError(f"{path} is a folder")

    if format == "aligned":
        write_aligned(records, paths)
    else:
        _write_file(records, format, chinese, args)
    for path in stale_paths:
        path.unlink()
        logger.info(f"{path}: removed, as it belongs to the files that have just been replaced")
    if steps:
        write_lines(removed_path, removed_lines(steps))
        print_steps(steps, records)
    else:
        removed_path.unlink(missing_ok=True)  # it belongs to the file that has just been replaced

    if format == "lines":
        written = f"{len(records):,} {'hypotheses' if args.hyp else 'sources'}"
    else:
        written = f"{len(records):,} sources, {count_references(records):,} references"
    logger.info(f"{','.join(map(str, paths))}: {written}")
