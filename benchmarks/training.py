"""An epoch at bart-base size: stock fairseq on concatenated pairs, the shared encoder alone, and the tree decoder."""

import re
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from common import PRECISIONS, measure, publish
from inputs import Bins, make_bins

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary

SETTINGS = shlex.split(
    "--arch bart_base --optimizer adam --lr 3e-5 --clip-norm 1 --label-smoothing 0.1 --dropout 0.1 --max-tokens 2048 "
    "--max-epoch 1 --no-save --disable-validation --log-format simple --num-workers 0"
)
SYSTEMS = {
    "stock CAT": ["--criterion", "label_smoothed_cross_entropy"],
    "encoder once, min": ["--criterion", "multiref_min", "--plain-path"],
    "multiref_avg": ["--criterion", "multiref_avg"],
    "multiref_min": ["--criterion", "multiref_min"],
}


def trained_on(record: Record) -> Record:
    """The record with only the references that the plugin keeps, so that stock fairseq gets no more pairs."""
    changed = tuple(dict.fromkeys(target for target in record.targets if target != record.source))
    return Record(record.id, record.source, changed or (record.source,))


def without_levels(checkpoint: Path) -> Vocabulary:
    """The checkpoint's vocabulary. Levels would split a source's references into several groups."""
    return Vocabulary.like(checkpoint).with_levels(None)


def training_command(system: str, precision: str, bins: Bins) -> list[object]:
    if system == "stock CAT":
        return bins.stock("fairseq-train", precision)
    return [*bins.ours("fairseq-train"), "--precision", precision]


def epoch_rows(
    corpus_name: str, records: list[Record], vocabulary: Vocabulary, systems: list[str], scratch: Path
) -> Iterator[dict[str, object]]:
    """Times an epoch of each system, in each precision. The first system is stock fairseq."""
    bins = make_bins(records, "train", vocabulary, scratch / corpus_name.replace(",", ""))
    source_tokens = sum(len(vocabulary.ids(record.source)) for record in records)
    for precision in PRECISIONS:
        stock_seconds = None
        for system in systems:
            command = training_command(system, precision, bins)
            done = measure(*command, *SETTINGS, *SYSTEMS[system], "--save-dir", scratch)
            seconds = float(re.search(r"done training in ([\d.]+)", done.output)[1])
            stock_seconds = stock_seconds or seconds
            yield {
                "Corpus": corpus_name,
                "System": system,
                "Precision": precision,
                "Epoch, s": f"{seconds:.0f}",
                "Against stock": f"{stock_seconds / seconds:.1f}x",
                "Source tokens/s": f"{source_tokens / seconds:.0f}",
                "Start-up, s": f"{done.seconds - seconds:.0f}",
                "Peak MB": f"{done.peak_mb:.0f}",
            }


def run(args: Namespace, scratch: Path) -> None:
    def jfleg(references: int) -> str:
        endings = ["src", *(f"ref{number}" for number in range(references))]
        return ",".join(f"{args.data}/jfleg/dev.{ending}" for ending in endings)

    stock_and_min = ["stock CAT", "multiref_min"]
    mucgec = args.data / "mucgec" / "MuCGEC_dev.txt"
    # By name: the corpus, one in how many of its records are taken, the checkpoint with its tokenizer, and the systems.
    cases = {
        "JFLEG dev": (jfleg(4), 3, args.english, list(SYSTEMS)),
        "MuCGEC dev": (mucgec, 8, args.anchored, stock_and_min),
        "JFLEG dev, one reference": (jfleg(1), 2, args.english, stock_and_min),
    }
    rows = []
    for name, (corpus, every, checkpoint, systems) in cases.items():
        records = [trained_on(record) for record in read_corpus(corpus)[::every] if record.targets]
        for row in epoch_rows(name, records, without_levels(checkpoint), systems, scratch):
            print(*row.values(), sep=" | ", flush=True)
            rows.append(row)
    publish("training", rows)
