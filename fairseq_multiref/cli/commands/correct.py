"""Correct documents, a pipe or typed lines."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...errors import InputError
from ...files import read_lines
from ...text.language import LANGUAGES
from ..model_options import add_guards, add_model, load_corrector, probability

if TYPE_CHECKING:
    from ...correction import Correction, Corrector
    from ...correction.documents import CorrectionPrinter, Document

logger = logging.getLogger(__name__)

WOULD_CHANGE = 3  # the exit status of --check; 1 is for bad input, and 2 for a wrong option


def _add_input(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument("--encoding", help="of the input, and of text output; default: UTF-8, or what a file shows")
    group.add_argument(
        "--markup",
        choices=["auto", "plain", "markdown"],
        default="auto",
        help="auto and markdown leave code, link targets and quotations alone; plain takes every line for prose",
    )
    group.add_argument("--language", choices=LANGUAGES, default="auto", help="auto goes by each sentence's script")
    group.add_argument(
        "--tokenized",
        action=argparse.BooleanOptionalAction,
        help="whether English input has spaces before its punctuation; default: seen from each line",
    )


def _add_output(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output", "default: a diff on a terminal, else text")
    forms = group.add_mutually_exclusive_group()
    forms.add_argument("--text", dest="form", action="store_const", const="text", help="the corrected text")
    forms.add_argument("--json", dest="form", action="store_const", const="json", help="JSON Lines, with the edits")
    forms.add_argument("--diff", dest="form", action="store_const", const="diff", help="the text with edits marked")
    modes = group.add_mutually_exclusive_group()
    modes.add_argument(
        "--check", action="store_true", help=f"list the lines that would change, and exit with {WOULD_CHANGE} if any"
    )
    modes.add_argument("--in-place", action="store_true", help="rewrite the files: all of them, or none")


def _add_edits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("edits")
    group.add_argument(
        "--min-confidence",
        type=probability,
        metavar="P",
        help="hold back edits below this; default: the model's tuned value, or else the language's",
    )
    group.add_argument(
        "--protect", action="append", default=[], metavar="TERM", help="never edit this term, or a file's (one a line)"
    )
    add_guards(group)
    group.add_argument(
        "--edit-bias", type=float, metavar="B", help="for anchored_bert: above 0 edits more, below 0 less"
    )
    levels = group.add_mutually_exclusive_group()
    levels.add_argument("--edit-level", type=int, metavar="N", help="how much to correct, for a model with levels")
    levels.add_argument(
        "--rerank", choices=["softmax", "lm", "consensus", "none"], help="decode at every level, and choose"
    )
    group.add_argument("--rerank-lm", metavar="FILE", help="the KenLM model for --rerank lm")
    group.add_argument(
        "--consensus-threshold", type=probability, metavar="T", help="the support that an edit needs under consensus"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a checkpoint, A.pt:B.pt, or a Hugging Face BART's name or folder"
    )
    # With nargs="*", argparse would refuse files that follow an option.
    parser.add_argument("files", nargs="+", metavar="FILE", help="default: standard input").required = False
    _add_input(parser)
    _add_output(parser)
    _add_edits(parser)
    add_model(parser)


def _protected_terms(given: list[str]) -> list[str]:
    """The values of --protect, and the lines of those that name a file."""
    terms = list(given)
    for name in given:
        if os.path.exists(name) and not os.path.isdir(name):
            listed = [line for line in read_lines(name) if line.strip()]
            logger.info(f"protecting {len(listed):,} terms from {name}")
            terms += listed
        elif name.endswith(".txt"):  # a mistyped list would protect nothing
            raise InputError(f"--protect {name}: no such file; a name like that is never edited anyway")
    return terms


def _documents(args: argparse.Namespace) -> list[Document]:
    """The inputs, each once."""
    from ...correction.documents import STANDARD_INPUT, Document

    documents: dict[str, Document] = {}
    for path in args.files or [STANDARD_INPUT]:
        documents.setdefault(os.path.realpath(path), Document(path, args.encoding))
        if os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno())):
            raise InputError(f"{path} is both the input and the output; use --in-place, or write to another file")
    return list(documents.values())


def _printer(args: argparse.Namespace, several_files: bool) -> CorrectionPrinter:
    from ...correction.documents import CorrectionPrinter

    if args.in_place and args.form:
        raise InputError(f"--in-place prints nothing, so it can't take --{args.form}")
    default_form = "diff" if args.check or sys.stdout.isatty() else "text"
    return CorrectionPrinter(
        args.form or default_form, names_lines=several_files or args.check, only_changed=args.check
    )


def _load(args: argparse.Namespace) -> Corrector:
    names = ("edit_level", "rerank", "rerank_lm", "consensus_threshold", "edit_bias")
    return load_corrector(args.model, args, **{name: getattr(args, name) for name in names})


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ...correction.documents import Rewriter, Totals

    documents = _documents(args)
    printer = _printer(args, several_files=len(documents) > 1)
    rewriter = Rewriter(documents) if args.in_place else None
    options = {name: getattr(args, name) for name in ("edit_names", "guard_meaning", "language", "tokenized")}
    options["protect"] = _protected_terms(args.protect)
    corrector, totals = _load(args), Totals()

    def prompt(document: Document) -> None:
        if document.is_typed:
            print("> ", end="", file=sys.stderr, flush=True)

    def corrections(document: Document) -> Iterator[Correction]:
        prompt(document)
        for correction in corrector.correct_blocks(
            document.blocks(), min_confidence=args.min_confidence, markup=document.markup(args.markup), **options
        ):
            yield correction
            totals.add(correction)
            progress.update(len(correction.source))
            prompt(document)

    shares_terminal = any(document.is_typed for document in documents) or (sys.stdout.isatty() and not args.in_place)
    with tqdm(unit=" characters", unit_scale=True, disable=shares_terminal or None, leave=False) as progress:
        for document in documents:
            if rewriter:
                rewriter.add(document, corrections(document))
            else:
                printer.print(document, corrections(document))
    if rewriter:
        rewriter.write()
    logger.info(totals)
    if args.check and totals.edits:
        sys.exit(WOULD_CHANGE)
