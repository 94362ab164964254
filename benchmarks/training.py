"""An epoch at bart-base size: stock fairseq on concatenated pairs, the shared encoder alone, and the tree decoder."""

import re
from argparse import Namespace
from pathlib import Path

from common import PRECISIONS, TABLE_SUFFIX, measure, publish
from inputs import Bins, make_bins

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary

SETTINGS = [
    "--arch",
    "bart_base",
    "--optimizer",
    "adam",
    "--lr",
    "3e-5",
    "--clip-norm",
    "1",
    "--label-smoothing",
    "0.1",
    "--dropout",
    "0.1",
    "--max-tokens",
    "2048",
    "--max-epoch",
    "1",
    "--no-save",
    "--disable-validation",
    "--log-format",
    "simple",
    "--num-workers",
    "0",
]
SYSTEMS = {
    "stock CAT": ["--criterion", "label_smoothed_cross_entropy"],
    "encoder once, min": ["--criterion", "multiref_min", "--plain-path"],
    "multiref_avg": ["--criterion", "multiref_avg"],
    "multiref_min": ["--criterion", "multiref_min"],
}


def trained_on(record: Record) -> Record:
    """The references that the plugin keeps, so that stock fairseq gets no more pairs than it does."""
    changed = tuple(dict.fromkeys(target for target in record.targets if target != record.source))
    return Record(record.id, record.source, changed or (record.source,))


def without_levels(checkpoint: Path) -> Vocabulary:
    """Levels would split a source's references into several groups."""
    return Vocabulary.like(checkpoint).with_levels(None)


def training_command(system: str, precision: str, bins: Bins) -> list[object]:
    if system == "stock CAT":
        return bins.stock("fairseq-train", precision)
    return [*bins.ours("fairseq-train"), "--precision", precision]


def run(args: Namespace, scratch: Path) -> None:
    def jfleg(references: int) -> str:
        return ",".join(f"{args.data}/jfleg/dev.{end}" for end in ["src", *(f"ref{n}" for n in range(references))])

    pair = ["stock CAT", "multiref_min"]
    works = {
        "JFLEG dev": (jfleg(4), args.english, {"fp32": [*pair, "multiref_avg"], "bf16": list(SYSTEMS)}),
        "MuCGEC dev": (args.data / "mucgec" / "MuCGEC_dev.txt", args.chinese, {"bf16": pair}),
        "JFLEG dev, one reference": (jfleg(1), args.english, {"fp32": pair, "bf16": pair}),
    }
    rows = []
    for work, (corpus, checkpoint, plan) in works.items():
        records = [trained_on(record) for record in read_corpus(corpus) if record.targets]
        bins = make_bins(records, "train", without_levels(checkpoint), scratch / work.replace(",", ""))
        stock = {}
        for precision, system in ((kind, name) for kind in PRECISIONS for name in plan.get(kind, [])):
            command = training_command(system, precision, bins)
            done = measure(*command, *SETTINGS, *SYSTEMS[system], "--save-dir", scratch)
            seconds = float(re.search(r"done training in ([\d.]+)", done.output)[1])
            stock.setdefault(precision, seconds)
            rows.append(
                {
                    "Corpus": work,
                    "System": system,
                    "Precision": precision,
                    "Epoch, s": f"{seconds:.0f}",
                    "Against stock": f"{stock[precision] / seconds:.1f}x",
                    "Against stock fp32": f"{stock['fp32'] / seconds:.1f}x" if "fp32" in stock else "",
                    "Start-up, s": f"{done.seconds - seconds:.0f}",
                    "Peak MB": f"{done.peak_mb:.0f}",
                }
            )
            print(*rows[-1].values(), sep=" | ", flush=True)
    publish(f"training{TABLE_SUFFIX}", rows)
