"""Turn corpus files into a fairseq data-bin."""

import argparse
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ...corpus import Record
from ...corpus.cleaning import RuleEffect, removed_lines
from ...corpus.levels import Levels
from ...errors import InputError
from ...files import staged_folder, write_lines
from .. import options
from ..cleaning import add_cleaning, asks_for_cleaning, cleaned, print_steps
from ..tables import print_table

if TYPE_CHECKING:
    from ...network.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_REMOVED = "train.src-tgt.removed.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = parser.add_argument_group("corpora")
    files.add_argument("--train", nargs="+", default=[], metavar="FILE", help="joined in this order")
    files.add_argument("--valid", metavar="FILE", help="the dev set")
    files.add_argument("--test", metavar="FILE", help="may lack references")
    files.add_argument("--no-leakage-report", action="store_true", help="don't look for dev or test sources in --train")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the data-bin to make")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier data-bin at DIR")
    tokenizer = parser.add_argument_group("tokenizer").add_mutually_exclusive_group(required=True)
    tokenizer.add_argument(
        "--pretrained",
        metavar="NAME_OR_FOLDER",
        help="a Hugging Face BART, BERT, RoBERTa or XLM-R; writes DIR/pretrained.pt",
    )
    tokenizer.add_argument("--sentencepiece", type=int, metavar="SIZE", help="train BPE with up to SIZE pieces")
    tokenizer.add_argument("--characters", action="store_true", help="a token for each character")
    tokenizer.add_argument("--like", metavar="CHECKPOINT_OR_DIR", help="the tokenizer of an earlier model or data-bin")
    parser.add_argument(
        "--edit-levels", type=int, metavar="N", help="mark each training pair with one of N levels of edit rate"
    )
    options.add_language(parser)
    options.add_reading(parser)
    add_cleaning(parser, f"Of --train alone. What is removed is saved as DIR/{_REMOVED}.")


def _read_splits(args: argparse.Namespace) -> dict[str, list[Record]]:
    """The records of each of train, valid and test that was given."""
    files = [("train", name) for name in args.train] + [("valid", args.valid), ("test", args.test)]
    splits: dict[str, list[Record]] = {}
    for split, name in files:
        if not name:
            continue
        records = options.read(args, name)
        if split != "test" and not any(record.targets for record in records):
            raise InputError(f"{name}: no references; give a corpus that has them, or SOURCE,REF0,...")
        splits.setdefault(split, []).extend(records)
    return splits


def _check_options(args: argparse.Namespace) -> None:
    if args.train:
        return
    has_tokenizer = args.like or args.pretrained
    if not (has_tokenizer and (args.valid or args.test)):
        raise InputError("give --train, or --valid or --test with --like or --pretrained")
    if asks_for_cleaning(args):
        raise InputError("cleaning applies to --train alone; `multiref convert` cleans any file")
    if args.edit_levels is not None:
        raise InputError("--edit-levels needs --train; --like alone keeps a model's levels")


def _make_vocabulary(args: argparse.Namespace, texts: Iterable[str], folder: Path) -> Vocabulary:
    """The one that the options name. `texts` are the training texts, and `folder` gets any pretrained weights."""
    from ...network.vocabulary import Vocabulary
    from ...text.tokenization import Characters, SentencePiece

    if args.pretrained:
        from ...network.pretrained.importing import import_pretrained

        return import_pretrained(args.pretrained, texts, folder / "pretrained.pt")
    if args.like:
        return Vocabulary.like(args.like)
    if args.characters:
        return Vocabulary.of(Characters.train(texts))
    return Vocabulary.of(SentencePiece.train(texts, args.sentencepiece))


def _report_leakage(splits: dict[str, list[Record]], chinese: bool) -> None:
    from ...corpus.leakage import count_leaked

    held_out = {split: records for split, records in splits.items() if split != "train"}
    counts = count_leaked(splits["train"], list(held_out.values()), chinese)
    for split, leaked in zip(held_out, counts, strict=True):
        size = len(held_out[split])
        message = f"leakage: {leaked:,} of {size:,} {split} sources ({leaked / size:.1%}) leak into training"
        if leaked:
            message += "; `multiref leakage` lists and removes them"
        logger.info(message)


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    splits = _read_splits(args)
    chinese = options.is_chinese_corpus(args, splits.get("train", []))  # only the training set's language matters
    steps: list[RuleEffect] = []
    if asks_for_cleaning(args):
        splits["train"], steps = cleaned(splits["train"], args, chinese)
    levels = None
    if args.edit_levels is not None:
        levels = Levels.of(splits["train"], args.edit_levels, splits.get("valid", ()), chinese=chinese)

    from ...training.data.prepare import OWN_FILES, training_texts, write_data_bin  # imports fairseq, which is slow

    with staged_folder(args.out, OWN_FILES, args.overwrite) as folder:
        vocabulary = _make_vocabulary(args, training_texts(splits.get("train", [])), folder)
        if levels:
            vocabulary = vocabulary.with_levels(levels)
        write_data_bin(splits, vocabulary, folder)
        if steps:
            write_lines(folder / _REMOVED, removed_lines(steps))
    if steps:
        print_steps(steps, splits["train"])
    if args.train and len(splits) > 1 and not args.no_leakage_report:
        _report_leakage(splits, chinese)
    if vocabulary.levels and args.train:
        print_table(vocabulary.levels.table(splits["train"]))
