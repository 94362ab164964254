"""Turn corpus files into a fairseq data-bin."""

import argparse
from pathlib import Path

from ...corpus import Record, read_corpus
from ...corpus.levels import Levels
from ...corpus.readers import READERS
from ...errors import InputError
from ...files import staged
from ..tables import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = parser.add_argument_group("corpora", "FILE is one file, or line-aligned files as SOURCE,REF0,REF1,...")
    files.add_argument("--train", nargs="+", default=[], metavar="FILE")
    files.add_argument("--valid", metavar="FILE")
    files.add_argument("--test", metavar="FILE", help="may lack references")
    files.add_argument("--format", choices=READERS, help="default: recognised from each file")
    files.add_argument("--encoding", help="default: recognised from each file")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier data-bin at DIR")
    how = parser.add_argument_group("tokenizer").add_mutually_exclusive_group(required=True)
    how.add_argument("--pretrained", metavar="NAME_OR_FOLDER", help="a Hugging Face BART; writes DIR/pretrained.pt")
    how.add_argument("--sentencepiece", type=int, metavar="SIZE", help="train BPE with up to SIZE pieces")
    how.add_argument("--characters", action="store_true")
    how.add_argument("--like", metavar="CHECKPOINT_OR_DIR", help="that of an earlier model or data-bin")
    parser.add_argument(
        "--edit-levels", type=int, metavar="N", help="mark each training pair with one of N levels of edit rate"
    )


def _read(name: str, args: argparse.Namespace, need_references: bool) -> list[Record]:
    records = read_corpus(name, args.format, args.encoding)
    if need_references and not any(record.targets for record in records):
        raise InputError(f"{name}: no references; expected para, S/T blocks, M2, JSON Lines or SOURCE,REF0,...")
    return records


def run(args: argparse.Namespace) -> None:
    names = {"train": args.train, "valid": [args.valid], "test": [args.test]}
    splits = {
        split: [record for name in files for record in _read(name, args, need_references=split != "test")]
        for split, files in names.items()
        if any(files)
    }
    if not splits or not (args.train or args.like or args.pretrained):
        raise InputError("give --train, or --valid or --test with --like or --pretrained")
    levels = None
    if args.edit_levels is not None:
        if not args.train:
            raise InputError("--edit-levels needs --train; --like alone keeps a model's levels")
        levels = Levels.of(splits["train"], args.edit_levels, splits.get("valid", ()))

    from ...data.prepare import check_destination, training_texts, write_data_bin
    from ...data.vocabulary import Vocabulary
    from ...tokenization import Characters, SentencePiece

    check_destination(args.out, args.overwrite)
    texts = training_texts(splits.get("train", []))
    with staged(args.out) as folder:
        folder.mkdir()
        if args.pretrained:
            from ...pretrained.bart import import_bart

            vocabulary = import_bart(args.pretrained, texts, folder / "pretrained.pt")
        elif args.like:
            vocabulary = Vocabulary.like(args.like)
        elif args.characters:
            vocabulary = Vocabulary.of(Characters.train(texts))
        else:
            vocabulary = Vocabulary.of(SentencePiece.train(texts, args.sentencepiece))
        if levels:
            vocabulary = vocabulary.with_levels(levels)
        write_data_bin(splits, vocabulary, folder)
    if vocabulary.levels and args.train:
        print_table(vocabulary.levels.table(splits["train"]))
