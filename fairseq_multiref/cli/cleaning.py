"""The cleaning options of `convert` and `prepare`, and the table that they print."""

import argparse
import logging
from collections.abc import Sequence

from ..corpus import Record, read_corpus
from ..corpus.cleaning import LANG8, LANG8_RULES, MERGE, OTHER_RULES, RULE_NAMES, RuleEffect, clean, count_references
from ..errors import InputError
from . import options
from .tables import print_table

logger = logging.getLogger(__name__)


def add_cleaning(parser: argparse.ArgumentParser, description: str) -> None:
    """Adds the options that `cleaned` uses, as a group with this description."""
    group = parser.add_argument_group("cleaning", description)
    group.add_argument(
        "--clean",
        action="extend",
        nargs="+",
        default=[],
        choices=RULE_NAMES,
        metavar="RULE",
        help=f"any of {', '.join(LANG8_RULES)}; {LANG8}, which is all of those; {', '.join(OTHER_RULES)}",
    )
    for option, rule, explanation in (
        ("--merge", MERGE, "merge equal sources, and drop their equal references"),
        ("--changed-only", "unchanged", "drop references that equal their source"),
    ):
        group.add_argument(option, dest="clean", action="append_const", const=rule, help=explanation)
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
    """Whether any cleaning option was given."""
    return bool(args.clean or args.exclude or args.max_length or args.max_edit_rate is not None)


def _read_excluded(name: str, args: argparse.Namespace) -> list[Record]:
    """Reads an --exclude file with the same options as the corpus, or failing that, as a plain list of sentences."""
    try:
        return options.read(args, name)
    except InputError:
        records = read_corpus(name, encoding=args.encoding, language=args.language)
        if any(record.references for record in records):
            raise
        logger.info(f"{name}: not in the corpus's format, so read as a list of {len(records):,} sources")
        return records


def cleaned(records: list[Record], args: argparse.Namespace, chinese: bool) -> tuple[list[Record], list[RuleEffect]]:
    """Cleans the records as the options ask. Returns those that are left, and what each rule did."""
    if LANG8 in args.clean and not args.exclude:
        logger.warning("MuCGEC's rules, and the paper's, also need --exclude filter_sentences.txt from its repository")
    excluded = [record.source for name in args.exclude for record in _read_excluded(name, args)]
    return clean(records, args.clean, excluded, args.max_length, args.max_edit_rate, chinese=chinese)


def print_steps(steps: Sequence[RuleEffect], left: Sequence[Record]) -> None:
    """Prints a table of what each rule did. `left` is the corpus after all of them."""
    sources = len(left) + sum(step.sources for step in steps)
    references = count_references(left) + sum(step.references for step in steps)
    rows = []
    for step in [RuleEffect("as read"), *steps]:
        sources -= step.sources
        references -= step.references
        rows.append(
            {
                "rule": step.rule,
                "sources removed": f"{step.sources:,}",
                "references removed": f"{step.references:,}",
                "rewritten": f"{step.rewritten:,}",
                "sources left": f"{sources:,}",
                "references left": f"{references:,}",
            }
        )
    print_table(rows)
