"""Options that several commands share: how to read a corpus, and what language it is in."""

import argparse
import gc
from collections.abc import Iterable

from ..corpus import Record, read_corpus
from ..corpus.readers import READERS, Fields
from ..text.language import LANGUAGES, is_chinese


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `read` and `fields` use."""
    group = parser.add_argument_group(
        "reading",
        "A corpus is one file, or aligned files as SOURCE,REF0,REF1,... These override what is recognised.",
    )
    group.add_argument("--format", choices=READERS)
    group.add_argument("--encoding")
    group.add_argument("--source-field", metavar="FIELD", help="a JSON key, or a column's name or number from 1")
    group.add_argument("--reference-field", metavar="FIELD", action="append", default=[], help="may be repeated")
    group.add_argument("--id-field", metavar="FIELD")
    parser.set_defaults(language="auto")  # for a command without --language


def add_language(parser: argparse.ArgumentParser) -> None:
    """Adds --language, which `read` and `is_chinese_corpus` obey."""
    parser.add_argument(
        "--language",
        choices=LANGUAGES,
        default="auto",
        help="zh counts in characters, and en in words; auto goes by the script of the sources",
    )


def fields(args: argparse.Namespace) -> Fields:
    """The columns or JSON keys that the user named."""
    return Fields(args.source_field, args.reference_field, args.id_field)


def read(args: argparse.Namespace, *names: str) -> list[Record]:
    """The records of the named corpora, joined in order, and read as the user's options say."""
    gc.set_threshold(1_000_000)  # a corpus is millions of small objects, and no cycles
    records = []
    for name in names:
        records += read_corpus(name, args.format, args.encoding, fields(args), args.language)
    return records


def is_chinese_corpus(args: argparse.Namespace, records: Iterable[Record]) -> bool:
    """Whether --language, or else the script of the sources, says Chinese. A command asks once, and passes it on."""
    return is_chinese((record.source for record in records), args.language)


def positive(text: str) -> int:
    """An argparse type: a whole number from 1 up."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
