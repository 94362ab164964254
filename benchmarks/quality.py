"""Whether guided search finds what beam search finds, and whether a sentence's output depends on its batch."""

import re
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from common import DECODING_PRECISIONS, measure, publish
from decoding import BATCH_TOKENS
from inputs import Bins, make_bins

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary

EVERY = 4  # of CoNLL-14's sentences, since beam search is slow
OTHER_BATCHES = ["--batch-size", 5]


class Best(NamedTuple):
    """A sentence's H- line."""

    score: float
    pieces: str


def decode(bins: Bins, checkpoint: Path, *flags: object) -> list[Best]:
    """Each sentence's best output, in the order of the corpus."""
    command = [*bins.ours("fairseq-generate"), "--path", checkpoint, "--beam", 12, "--max-tokens", BATCH_TOKENS]
    log = measure(*command, "--split-sentences", "never", "--cpu", *flags).output
    lines = re.findall(r"^H-(\d+)\t(\S+)\t(.*)$", log, re.MULTILINE)
    return [Best(float(score), pieces) for _, score, pieces in sorted(lines, key=lambda line: int(line[0]))]


def run(args: Namespace, scratch: Path) -> None:
    records = [Record(record.id, record.source) for record in read_corpus(args.data / "conll14" / "source.txt")]
    bins = make_bins(records[::EVERY], "test", Vocabulary.like(args.english), scratch)
    beam, rows = decode(bins, args.english), []
    for precision in DECODING_PRECISIONS:
        flags = ["--search", "guided", "--precision", precision]
        guided = decode(bins, args.english, *flags)
        rebatched = decode(bins, args.english, *flags, *OTHER_BATCHES)
        different = [(ours, theirs) for ours, theirs in zip(guided, beam, strict=True) if ours.pieces != theirs.pieces]
        better = sum(ours.score > theirs.score for ours, theirs in different)
        is_exact = precision == "fp32"  # other precisions' scores can't be compared with beam search's
        rows.append(
            {
                "Guided search": precision,
                "Sentences": len(beam),
                "Beam 12's output": len(beam) - len(different),
                "A better-scored one": better if is_exact else "",
                "A worse one": len(different) - better if is_exact else "",
                "Changed by other batches": sum(a.pieces != b.pieces for a, b in zip(guided, rebatched, strict=True)),
            }
        )
    publish("quality", rows)
