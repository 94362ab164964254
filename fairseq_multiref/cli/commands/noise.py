"""Make synthetic pairs from clean text, with a reverse model and a randomly noised beam search."""

import argparse
import logging
from pathlib import Path

from ...corpus import Record, read_corpus
from ...corpus.progress import progress
from ...errors import InputError
from ...files import refuse_overwriting, write_lines
from ..options import positive

logger = logging.getLogger(__name__)

_TOGETHER = 1000  # sentences that are sorted into batches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", help="a model trained with --source-lang tgt --target-lang src")
    parser.add_argument("file", metavar="FILE", help="clean text, a sentence a line, tokenized as the model's was")
    parser.add_argument("-o", "--out", required=True, type=Path, help="JSON Lines; each clean line is a reference")
    parser.add_argument("--beta", type=float, default=8.0, help="the most that is added to a score (default 8)")
    parser.add_argument("--beam", type=positive, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--device", help="default: a GPU if there is one")
    parser.add_argument("--encoding", help="default: recognised")


def run(args: argparse.Namespace) -> None:
    refuse_overwriting([args.file, args.checkpoint], [args.out])
    clean = read_corpus(args.file, "lines", args.encoding)

    from ...correction.model import Model
    from ...tokenization.restore import restore

    model = Model(args.checkpoint, args.device, args.beam, precision="auto", noise_beta=args.beta, seed=args.seed)
    kept = [record for record in clean if len(model.tokenizer.encode(record.source)) <= model.longest]
    if not kept:
        raise InputError(f"{args.file}: every line has over {model.longest} pieces; give one sentence a line")
    pairs = []
    for start in progress(range(0, len(kept), _TOGETHER), "noise", "thousand lines"):
        some = kept[start : start + _TOGETHER]
        for record, output in zip(some, model.decode([record.source for record in some]), strict=True):
            noisy = restore(record.source, output.pieces, model.tokenizer).strip()
            pairs.append(Record(record.id, noisy or record.source, (record.source,)))
    write_lines(args.out, map(Record.to_json, pairs))
    changed = sum(pair.source != pair.references[0] for pair in pairs)
    logger.info(
        f"{args.out}: {len(pairs):,} pairs, {changed:,} of them changed; "
        f"left out {len(clean) - len(kept):,} lines of over {model.longest} pieces"
    )
