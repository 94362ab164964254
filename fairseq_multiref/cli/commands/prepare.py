"""Turn corpus files into a fairseq data-bin."""

import argparse
import logging
from pathlib import Path

from ...corpus import Record
from ...corpus.cleaning import Step, removed_lines
from ...corpus.levels import Levels
from ...errors import InputError
from ...files import staged_folder, write_lines
from .. import options
from ..cleaning import add_cleaning, asks_for_cleaning, cleaned, print_steps
from ..tables import print_table

logger = logging.getLogger(__name__)

_REMOVED = "train.src-tgt.removed.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = parser.add_argument_group("corpora")
    files.add_argument("--train", nargs="+", default=[], metavar="FILE")
    files.add_argument("--valid", metavar="FILE")
    files.add_argument("--test", metavar="FILE", help="may lack references")
    files.add_argument("--no-leakage-report", action="store_true", help="don't look for dev or test sources in --train")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier data-bin at DIR")
    how = parser.add_argument_group("tokenizer").add_mutually_exclusive_group(required=True)
    how.add_argument(
        "--pretrained",
        metavar="NAME_OR_FOLDER",
        help="a Hugging Face BART, BERT, RoBERTa or XLM-R; writes DIR/pretrained.pt",
    )
    how.add_argument("--sentencepiece", type=int, metavar="SIZE", help="train BPE with up to SIZE pieces")
    how.add_argument("--characters", action="store_true")
    how.add_argument("--like", metavar="CHECKPOINT_OR_DIR", help="that of an earlier model or data-bin")
    parser.add_argument(
        "--edit-levels", type=int, metavar="N", help="mark each training pair with one of N levels of edit rate"
    )
    options.add_reading(parser)
    add_cleaning(parser, f"Of --train alone. What is removed is saved as DIR/{_REMOVED}.")


def _read(name: str, args: argparse.Namespace, need_references: bool) -> list[Record]:
    records = options.read(args, name)
    if need_references and not any(record.targets for record in records):
        raise InputError(f"{name}: no references; give a corpus that has them, or SOURCE,REF0,...")
    return records


def _report_leakage(splits: dict[str, list[Record]]) -> None:
    from ...corpus.leakage import count_leaked

    held_out = {split: records for split, records in splits.items() if split != "train"}
    for split, leaked in zip(held_out, count_leaked(splits["train"], list(held_out.values())), strict=True):
        size = len(held_out[split])
        found = f"leakage: {leaked:,} of {size:,} {split} sources ({leaked / size:.1%}) leak into training"
        logger.info(found + "; `multiref leakage` lists and removes them" * bool(leaked))


def run(args: argparse.Namespace) -> None:
    names = {"train": args.train, "valid": [args.valid], "test": [args.test]}
    splits = {
        split: [record for name in files for record in _read(name, args, need_references=split != "test")]
        for split, files in names.items()
        if any(files)
    }
    if not splits or not (args.train or args.like or args.pretrained):
        raise InputError("give --train, or --valid or --test with --like or --pretrained")
    steps: list[Step] = []
    if asks_for_cleaning(args):
        if not args.train:
            raise InputError("cleaning applies to --train alone; `multiref convert` cleans any file")
        splits["train"], steps = cleaned(splits["train"], args)
    levels = None
    if args.edit_levels is not None:
        if not args.train:
            raise InputError("--edit-levels needs --train; --like alone keeps a model's levels")
        levels = Levels.of(splits["train"], args.edit_levels, splits.get("valid", ()))

    from ...network.vocabulary import Vocabulary
    from ...text.tokenization import Characters, SentencePiece
    from ...training.data.prepare import OWN_FILES, training_texts, write_data_bin

    texts = training_texts(splits.get("train", []))
    with staged_folder(args.out, OWN_FILES, args.overwrite) as folder:
        if args.pretrained:
            from ...network.pretrained.importing import import_pretrained

            vocabulary = import_pretrained(args.pretrained, texts, folder / "pretrained.pt")
        elif args.like:
            vocabulary = Vocabulary.like(args.like)
        elif args.characters:
            vocabulary = Vocabulary.of(Characters.train(texts))
        else:
            vocabulary = Vocabulary.of(SentencePiece.train(texts, args.sentencepiece))
        if levels:
            vocabulary = vocabulary.with_levels(levels)
        write_data_bin(splits, vocabulary, folder)
        if steps:
            write_lines(folder / _REMOVED, removed_lines(steps))
    if steps:
        print_steps(steps, splits["train"])
    if args.train and len(splits) > 1 and not args.no_leakage_report:
        _report_leakage(splits)
    if vocabulary.levels and args.train:
        print_table(vocabulary.levels.table(splits["train"]))
