"""Options that several commands share: how to read a corpus."""

import argparse
import gc

from ..corpus import Record, read_corpus
from ..corpus.readers import READERS, Fields
from ..text.language import LANGUAGES


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading",
        "A corpus is one file, or aligned files as SOURCE,REF0,REF1,... These override what is recognised.",
    )
    group.add_argument("--format", choices=READERS)
    group.add_argument("--encoding")
    group.add_argument("--source-field", metavar="FIELD", help="a JSON key, or a column's name or number from 1")
    group.add_argument("--reference-field", metavar="FIELD", action="append", default=[], help="may be repeated")
    group.add_argument("--id-field", metavar="FIELD")


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        choices=LANGUAGES,
        default="auto",
        help="zh counts in characters, and en in words; auto goes by the script of the sources",
    )


def fields(args: argparse.Namespace) -> Fields:
    return Fields(args.source_field, args.reference_field, args.id_field)


def read(args: argparse.Namespace, *names: str) -> list[Record]:
    gc.set_threshold(1_000_000)  # a corpus is millions of small objects, and no cycles
    return [record for name in names for record in read_corpus(name, args.format, args.encoding, fields(args))]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
