"""Training and decoding on one GPU, against stock fairseq."""

import json
import re
from argparse import Namespace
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


def training(args: Namespace, scratch: Path) -> None:
    corpora = [f"{args.data}/jfleg/dev.", f"{args.data}/gmeg/fce/", f"{args.data}/gmeg/wiki/"]
    names = [
        ",".join(start + end for end in [source, "ref0", "ref1", "ref2", "ref3"])
        for start, source in zip(corpora, ["src", "source", "source"], strict=True)
    ]
    records = [trained_on(record) for name in names for record in read_corpus(name) if record.targets]
    bins, rows = make_bins(records, "train", without_levels(args.english), scratch / "training"), []
    stock = None
    for system in ("stock CAT", "multiref_avg", "multiref_min"):
        flags = [*SETTINGS, *SYSTEMS[system], "--max-tokens", TRAINING_TOKENS, "--max-epoch", 2, "--log-format", "json"]
        done = measure(*training_command(system, "bf16", bins), *flags, "--save-dir", scratch)
        last = json.loads(re.findall(r"\| train \| (.*)", done.output)[-1])
        seconds = int(last["train_num_updates"]) / 2 / float(last["train_ups"])
        stock = stock or seconds
        rows.append(
            {
                "System": system,
                "Second epoch, s": f"{seconds:.2f}",
                "Against stock": f"{stock / seconds:.1f}x",
            }
        )
    publish("gpu-training", rows)


def decoding(args: Namespace, scratch: Path) -> None:
    records = [Record(record.id, record.source) for record in read_corpus(args.data / "conll14" / "source.txt")]
    bins = make_bins(records, "test", Vocabulary.like(args.english), scratch / "decoding")
    as_stock(args.english, scratch / "stock.pt")
    systems = [(system, precision) for system in ("stock", "guided") for precision in ("fp32", "bf16")]
    runs = [
        measure(*command(*system, bins, args.english, scratch / "stock", False), "--max-tokens", DECODING_TOKENS)
        for system in systems
    ]
    rows = [
        {
            "System": f"{system}, {precision}",
            "Sentences/s": f"{rate(done):.0f}",
            "Against stock fp32": f"{rate(done) / rate(runs[0]):.1f}x",
            "Same output": f"{len(outputs(done).items() & outputs(runs[0]).items()) / len(records):.1%}",
        }
        for (system, precision), done in zip(systems, runs, strict=True)
    ]
    publish("gpu-decoding", rows)


def run(args: Namespace, scratch: Path) -> None:
    if not torch.cuda.is_available():
        print("gpu: skipped, since there is no GPU")
        return
    training(args, scratch)
    decoding(args, scratch)
