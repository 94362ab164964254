"""Correct a document, a pipe or typed lines."""

import argparse
import codecs
import gc
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...errors import InputError
from ...files import read_lines
from ...network.kernel_cache import limit_kernel_cache

if TYPE_CHECKING:
    from ...correction import Correction

logger = logging.getLogger(__name__)


def _probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT")
    # With nargs="?", argparse would refuse a file that follows an option.
    parser.add_argument("file", default="-", metavar="[FILE]", help="default: standard input").required = False
    parser.add_argument("--encoding", default="utf-8", help="of the input, and of plain text output; default: utf-8")
    parser.add_argument(
        "--tokenized",
        action=argparse.BooleanOptionalAction,
        help="whether English input has spaces before its punctuation; default: seen from each line",
    )
    output = parser.add_argument_group("output", "default: a diff on a terminal, else text")
    forms = output.add_mutually_exclusive_group()
    for form, text in {
        "text": "the corrected text",
        "json": "JSON Lines, with the edits",
        "diff": "edits marked",
    }.items():
        forms.add_argument(f"--{form}", dest="form", action="store_const", const=form, help=text)
    edits = parser.add_argument_group("edits")
    edits.add_argument("--min-confidence", type=_probability, default=0.0, metavar="P", help="drop edits below this")
    edits.add_argument(
        "--protect", action="append", default=[], metavar="TERM", help="never edit this term, or a file's (one a line)"
    )
    edits.add_argument("--edit-names", action="store_true", help="let the model change capitalised words")
    edits.add_argument(
        "--edit-bias", type=float, default=0.0, metavar="B", help="for anchored_bert: above 0 edits more, below 0 less"
    )
    how = edits.add_mutually_exclusive_group()
    how.add_argument("--edit-level", type=int, metavar="N", help="how much to correct, for a model with levels")
    how.add_argument("--rerank", choices=["softmax", "lm", "consensus"], help="decode at every level, and choose")
    edits.add_argument("--rerank-lm", metavar="FILE", help="the KenLM model for --rerank lm")
    model = parser.add_argument_group("model")
    model.add_argument("--device", help="default: cuda if there is a GPU, else cpu")
    model.add_argument("--precision", choices=["auto", "fp32", "bf16", "int8"], default="auto")
    model.add_argument("--beam", type=int, default=12, help="the most hypotheses open; default: 12")


def _terms(given: list[str]) -> list[str]:
    terms = list(given)
    for name in given:
        if os.path.exists(name) and not os.path.isdir(name):
            terms += (listed := [line for line in read_lines(name) if line.strip()])
            logger.info(f"protecting {len(listed):,} terms from {name}")
        elif name.endswith(".txt"):  # a mistyped list would protect nothing
            raise InputError(f"--protect {name}: no such file; a name like that is never edited anyway")
    return terms


def _formatter(form: str | None, encoding: str) -> Callable[["Correction"], bytes]:
    from ...correction import display

    terminal = sys.stdout.isatty()
    form = form or ("diff" if terminal else "text")
    if form == "text" and not terminal:
        encoder = codecs.getincrementalencoder(encoding)()
        return lambda correction: encoder.encode(correction.text)
    shows: dict[str, Callable[[Correction], str]] = {
        "text": lambda line: display.escape(line.text),
        "json": display.as_json,
        "diff": partial(display.as_diff, colour=terminal and not os.environ.get("NO_COLOR")),
    }
    return lambda correction: "".join(shows[form](line) + "\n" for line in display.lines(correction)).encode()


def _check_streams(args: argparse.Namespace, source: int) -> None:
    try:
        "".encode(args.encoding)
    except LookupError:
        raise InputError(f"unknown encoding {args.encoding!r}") from None
    if os.path.isfile(args.file) and os.path.sameopenfile(source, sys.stdout.fileno()):
        raise InputError(f"{args.file} is both the input and the output; send the output to another file")


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ...correction import Corrector
    from ...correction.streams import read_blocks

    name = "standard input" if args.file == "-" else args.file
    try:
        stream = open(sys.stdin.fileno() if args.file == "-" else args.file, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    _check_streams(args, stream.fileno())
    terms, formatted, typed = _terms(args.protect), _formatter(args.form, args.encoding), stream.isatty()
    options = {key: getattr(args, key) for key in ("device", "precision", "beam", "edit_level", "rerank", "rerank_lm")}
    limit_kernel_cache(256)
    corrector = Corrector.load(args.checkpoint, edit_bias=args.edit_bias, **options)
    gc.freeze()  # torch and fairseq leave a million objects, which every full collection would visit

    def prompt() -> None:
        print("> " * typed, end="", file=sys.stderr, flush=True)

    counts: Counter[str] = Counter()
    quiet = typed or sys.stdout.isatty() or None
    with stream, tqdm(unit=" characters", unit_scale=True, disable=quiet, leave=False) as progress:
        prompt()
        for block in read_blocks(stream, name, args.encoding):
            (done,) = corrector.correct(
                [block],
                min_confidence=args.min_confidence,
                protect=terms,
                edit_names=args.edit_names,
                tokenized=args.tokenized,
            )
            try:
                sys.stdout.buffer.write(formatted(done))
                sys.stdout.buffer.flush()
            except UnicodeEncodeError as error:
                raise InputError(
                    f"{args.encoding} lacks {error.object[error.start]!r}, which the model wrote; use --json"
                ) from None
            except BrokenPipeError:  # as after `| head`
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                sys.exit(141)
            counts.update(edits=len(done.edits), fallbacks=done.fallbacks, unreadable=done.unreadable)
            progress.update(len(block))
            prompt()
    logger.info(
        f"edits: {counts['edits']:,}; sentences left as written: {counts['fallbacks']:,} whose output ran away or "
        f"stopped early, {counts['unreadable']:,} that the model can't read"
    )
