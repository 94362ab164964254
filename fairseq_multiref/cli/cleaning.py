"""The cleaning options of `convert` and `prepare`, and the table that they print."""

import argparse
import logging
from collections.abc import Sequence
from functools import partial

from ..corpus import Record, read_corpus
from ..corpus.cleaning import LANG8, LANG8_RULES, MERGE, NAMES, OTHER_RULES, Step, clean, count_references
from ..errors import InputError
from . import options
from .tables import print_table

logger = logging.getLogger(__name__)


def add_cleaning(parser: argparse.ArgumentParser, description: str) -> None:
    group = parser.add_argument_group("cleaning", description)
    group.add_argument(
        "--clean",
        action="extend",
        nargs="+",
        default=[],
        choices=NAMES,
        metavar="RULE",
        help=f"any of {', '.join(LANG8_RULES)}; {LANG8}, which is all of those; {', '.join(OTHER_RULES)}",
    )
    shorthand = partial(group.add_argument, dest="clean", action="append_const")
    shorthand("--merge", const=MERGE, help="merge equal sources, and drop their equal references")
    shorthand("--changed-only", const="unchanged", help="drop references that equal their source")
    group.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="FILE",
        help="drop sources with a sentence of this corpus or list",
    )
    group.add_argument("--max-length", type=options.positive, metavar="N", help="in words, or characters for Chinese")
    group.add_argument("--max-edit-rate", type=float, metavar="RATE", help="drop references that change more")


def asks_for_cleaning(args: argparse.Namespace) -> bool:
    return bool(args.clean or args.exclude or args.max_length or args.max_edit_rate is not None)


def _read_excluded(name: str, args: argparse.Namespace) -> list[Record]:
    """Reads it with the corpus's reading options. A plain list of sentences serves a corpus of any format."""
    try:
        return options.read(args, name)
    except InputError:
        records = read_corpus(name, encoding=args.encoding)
        if any(record.references for record in records):
            raise
        logger.info(f"{name}: not in the corpus's format, so read as a list of {len(records):,} sources")
        return records


def cleaned(records: list[Record], args: argparse.Namespace) -> tuple[list[Record], list[Step]]:
    if LANG8 in args.clean and not args.exclude:
        logger.warning("MuCGEC's rules, and the paper's, also need --exclude filter_sentences.txt from its repository")
    excluded = [record.source for name in args.exclude for record in _read_excluded(name, args)]
    return clean(records, args.clean, excluded, args.max_length, args.max_edit_rate)


def print_steps(steps: Sequence[Step], left: Sequence[Record]) -> None:
    sources = len(left) + sum(step.sources for step in steps)
    references = count_references(left) + sum(step.references for step in steps)
    rows = []
    for step in [Step("as read"), *steps]:
        sources, references = sources - step.sources, references - step.references
        figures = {"sources removed": step.sources, "references removed": step.references, "rewritten": step.rewritten}
        figures |= {"sources left": sources, "references left": references}
        rows.append({"rule": step.rule} | {name: f"{figure:,}" for name, figure in figures.items()})
    print_table(rows)
