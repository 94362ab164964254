"""Make synthetic pairs from clean text: by rules, with a real corpus's edits, or with a reverse model."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from ...corpus import Record, read_corpus
from ...corpus.progress import progress
from ...corpus.readers import recognise
from ...errors import InputError
from ...files import read_lines, refuse_overwriting, write_lines
from ...text.distance import edit_rate
from ..options import add_language, positive

logger = logging.getLogger(__name__)

MAX_RATE = 0.5
_DEFAULT_BETA, _DEFAULT_BEAM = 8.0, 5
_CORPUS_FORMATS = ("jsonl", "json", "m2", "cged", "st", "lang8")  # not tables, which prose can look like
_CHUNK_LINES = 1000  # this many lines at a time are sorted into batches


def _rate(text: str) -> float:
    if not 0 < float(text) <= MAX_RATE:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most {MAX_RATE}")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s --rules CLEAN_TEXT [--like CORPUS] -o OUT [options]\n"
        "       %(prog)s CHECKPOINT CLEAN_TEXT -o OUT [options]"
    )
    parser.add_argument("-o", "--out", required=True, type=Path, help="JSON Lines; each clean line is a reference")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--encoding", help="of the clean text (default: recognised)")
    add_language(parser)

    rules = parser.add_argument_group("without a model")
    rules.add_argument("--rules", metavar="CLEAN_TEXT", help="English or Chinese, a sentence a line")
    rules.add_argument(
        "--like", metavar="CORPUS", action="append", help="make this corpus's edits, at their rates; may be repeated"
    )
    rules.add_argument("--rate", type=_rate, help="the mean edit rate (default: the corpus's, or 0.1 without one)")

    model = parser.add_argument_group("with a reverse model")
    # Not nargs="?", with which argparse rejects an option between the two.
    checkpoint = model.add_argument(
        "checkpoint", metavar="CHECKPOINT", help="a model trained with --source-lang tgt --target-lang src"
    )
    file = model.add_argument("file", metavar="CLEAN_TEXT", help="a sentence a line, tokenized as the model's was")
    checkpoint.required = file.required = False
    model.add_argument("--beta", type=float, help=f"the most that is added to a score (default {_DEFAULT_BETA:g})")
    model.add_argument("--beam", type=positive, help=f"default {_DEFAULT_BEAM}")
    model.add_argument("--device", help="default: a GPU if there is one")


def run(args: argparse.Namespace) -> None:
    if args.rules is not None:
        if args.checkpoint is not None:
            raise InputError(f"--rules takes one file of clean text and no checkpoint, but got {args.checkpoint} too")
        _refuse_options(args, ["beta", "beam", "device"], "a reverse model")
        _noise_by_rules(args)
    elif args.file is not None:
        _refuse_options(args, ["like", "rate"], "--rules")
        _noise_by_model(args)
    else:
        raise InputError("give --rules CLEAN_TEXT, or a reverse model's CHECKPOINT and then CLEAN_TEXT")


def _refuse_options(args: argparse.Namespace, names: list[str], needed: str) -> None:
    for name in names:
        if getattr(args, name) is not None:
            raise InputError(f"--{name} works only with {needed}")


def _noise_by_rules(args: argparse.Namespace) -> None:
    from ...corpus.noise import SAMPLE_LINES, Noiser

    corpora = args.like or []
    refuse_overwriting([args.rules, *corpora], [args.out])
    lines = [line for line in read_lines(args.rules, args.encoding) if line.strip()]
    file_format = recognise(lines) if lines else None
    if file_format in _CORPUS_FORMATS:
        raise InputError(f"{args.rules}: a corpus ({file_format}), not clean text; give one correct sentence a line")
    sample = lines[:: 1 + len(lines) // SAMPLE_LINES]
    like = [record for name in corpora for record in read_corpus(name, language=args.language)] if corpora else None
    try:
        noiser = Noiser(sample, like, args.rate, args.seed, language=args.language)
    except InputError as error:
        raise InputError(f"{', '.join([args.rules, *corpora])}: {error}") from None
    changed, total_rate = 0, 0.0

    def pairs() -> Iterator[str]:
        nonlocal changed, total_rate
        for number, line in enumerate(progress(lines, "noise", "lines"), 1):
            noisy = noiser(line)
            if noisy != line:
                changed += 1
            total_rate += edit_rate(noisy, line, noiser.chinese)
            yield Record(str(number), noisy, (line,)).to_json()

    write_lines(args.out, pairs())
    logger.info(
        f"{args.out}: {len(lines):,} pairs, {changed:,} of them changed; mean edit rate {total_rate / len(lines):.3f}"
    )


def _noise_by_model(args: argparse.Namespace) -> None:
    from ...decoding import DecodingOptions, load_decoder
    from ...network.locations import locate
    from ...text.tokenization.restore import restore

    refuse_overwriting([args.file, *(member.name for member in locate(args.checkpoint))], [args.out])
    clean = read_corpus(args.file, "lines", args.encoding)
    beta = _DEFAULT_BETA if args.beta is None else args.beta
    options = DecodingOptions(beam=args.beam or _DEFAULT_BEAM, precision="auto", noise_beta=beta, seed=args.seed)
    decoder = load_decoder(args.checkpoint, options, args.device, reverse=True)

    from ...network.allocator import keep_freed_memory

    keep_freed_memory()
    kept = [record for record in clean if len(decoder.tokenizer.encode(record.source)) <= decoder.max_pieces]
    if not kept:
        raise InputError(f"{args.file}: every line has over {decoder.max_pieces} pieces; give one sentence a line")
    pairs = []
    for start in progress(range(0, len(kept), _CHUNK_LINES), "noise", "thousand lines"):
        chunk = kept[start : start + _CHUNK_LINES]
        for record, result in zip(chunk, decoder.decode([record.source for record in chunk]), strict=True):
            noisy = restore(record.source, result.best.pieces, decoder.tokenizer).strip()
            pairs.append(Record(record.id, noisy or record.source, (record.source,)))
    write_lines(args.out, map(Record.to_json, pairs))
    changed = sum(pair.source != pair.references[0] for pair in pairs)
    logger.info(
        f"{args.out}: {len(pairs):,} pairs, {changed:,} of them changed; "
        f"left out {len(clean) - len(kept):,} lines of over {decoder.max_pieces} pieces"
    )
