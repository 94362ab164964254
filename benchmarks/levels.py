"""Decoding five edit levels and choosing among them, against one pass of stock beam search."""

import random
from argparse import Namespace
from pathlib import Path

from common import PRECISIONS, measure, publish
from decoding import as_stock, command, rate
from inputs import make_bins

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary

SENTENCES = 96
WORKS = {
    "stock beam 12, one level": ("stock", []),
    "guided, one level": ("guided", []),
    "guided, --rerank softmax": ("guided", ["--rerank", "softmax"]),
    "guided, --rerank consensus": ("guided", ["--rerank", "consensus"]),
}


def run(args: Namespace, scratch: Path) -> None:
    sources = random.Random(0).sample(read_corpus(args.data / "conll14" / "source.txt"), SENTENCES)
    records = [Record(record.id, record.source) for record in sources]
    bins, rows = make_bins(records, "test", Vocabulary.like(args.levelled), scratch), []
    as_stock(args.levelled, scratch / "stock.pt")
    for precision in PRECISIONS:
        stock = None
        for name, (system, flags) in WORKS.items():
            done = measure(*command(system, precision, bins, args.levelled, scratch / "stock", False), *flags)
            stock = stock or rate(done)
            rows.append(
                {
                    "Search": name,
                    "Precision": precision,
                    "Sentences/s": f"{rate(done):.2f}",
                    "Against stock": f"{rate(done) / stock:.1f}x",
                    "Peak MB": f"{done.peak_mb:.0f}",
                }
            )
    publish("levels", rows)
