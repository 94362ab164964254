"""Training and decoding on one GPU, against stock fairseq. Decoding is at the size of the --english model."""

import json
import re
from argparse import Namespace
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import torch
from common import measure, publish
from decoding import as_stock, command, outputs, rate
from inputs import make_bins
from training import SETTINGS, SYSTEMS, trained_on, training_command, without_levels

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary

TRAINING_TOKENS = 4096
DECODING_TOKENS = 8000
WARM_UP, SENTENCES = 1000, 10_000
DECODERS = [("stock", "fp32"), ("guided", "fp32"), ("stock", "bf16"), ("guided", "bf16")]


def training_rows(name: str, corpus: str, checkpoint: Path, scratch: Path) -> Iterator[dict[str, object]]:
    """The second epoch of each system, at bart-base size. The first epoch is the warm-up."""
    records = [trained_on(record) for record in read_corpus(corpus) if record.targets]
    bins, stock = make_bins(records, "train", without_levels(checkpoint), scratch / name), None
    for system in ("stock CAT", "multiref_avg", "multiref_min"):
        flags = [*SETTINGS, *SYSTEMS[system], "--max-tokens", TRAINING_TOKENS, "--max-epoch", 2, "--log-format", "json"]
        done = measure(*training_command(system, "bf16", bins), *flags, "--save-dir", scratch)
        last = json.loads(re.findall(r"\| train \| (.*)", done.output)[-1])
        seconds = int(last["train_num_updates"]) / 2 / float(last["train_ups"])
        stock = stock or seconds
        yield {
            "Corpus": name,
            "System": system,
            "Second epoch, s": f"{seconds:.2f}",
            "Against stock": f"{stock / seconds:.1f}x",
        }


def training(args: Namespace, scratch: Path) -> None:
    jfleg = ",".join(f"{args.data}/jfleg/dev.{ending}" for ending in ["src", "ref0", "ref1", "ref2", "ref3"])
    rows = [
        *training_rows("JFLEG dev", jfleg, args.english, scratch),
        *training_rows("MuCGEC dev", f"{args.data}/mucgec/MuCGEC_dev.txt", args.anchored, scratch),
    ]
    publish("gpu-training", rows)


def decoding(args: Namespace, scratch: Path) -> None:
    """CoNLL-14, repeated. The time of a short run is taken from that of a long one, which leaves out the warm-up."""
    sources = [record.source for record in read_corpus(args.data / "conll14" / "source.txt")]
    bins = {}
    for count in (WARM_UP, WARM_UP + SENTENCES):
        records = [Record(str(number), text) for number, text in enumerate(islice(cycle(sources), count))]
        bins[count] = make_bins(records, "test", Vocabulary.like(args.english), scratch / str(count))
    as_stock(args.english, scratch / "stock.pt")
    rows, stock_speed, stock_outputs = [], None, None
    for system, precision in DECODERS:
        seconds = []
        for count, data in bins.items():
            line = command(system, precision, data, args.english, scratch / "stock", alone=False)
            done = measure(*line, "--max-tokens", DECODING_TOKENS)
            seconds.append(count / rate(done))
        speed, found = SENTENCES / (seconds[1] - seconds[0]), outputs(done)
        if system == "stock":
            stock_speed, stock_outputs = speed, found
        rows.append(
            {
                "System": f"{system}, {precision}",
                "Sentences/s": f"{speed:.0f}",
                "Against stock": f"{speed / stock_speed:.1f}x",
                "Same output": f"{len(found.items() & stock_outputs.items()) / len(found):.1%}",
            }
        )
        print(*rows[-1].values(), sep=" | ", flush=True)
    publish("gpu-decoding", rows)


def run(args: Namespace, scratch: Path) -> None:
    if not torch.cuda.is_available():
        print("gpu: skipped, since there is no GPU")
        return
    training(args, scratch)
    decoding(args, scratch)
