"""`multiref leakage` beside the authors' tool, and at the papers' sizes, as whole processes."""

import argparse
import statistics
import sys
from pathlib import Path

from common import BIN, Run, measure, publish
from spliced import real_pairs, spliced

from fairseq_multiref.files import write_lines

# Training sentences, test sentences, whether they are Chinese, and the remedy.
SIZES = [(36_000, 18_000, True, "--move"), (600_000, 7_000, True, "--frozen"), (600_000, 7_000, False, "--frozen")]


def ours(train: Path, remedy: str, test: Path, out: Path) -> Run:
    flags = ["--overwrite", "--whole-records"]  # the rule that the authors' tool applies
    return measure(BIN / "multiref", "leakage", "--train", train, remedy, test, "--out", out, *flags)


def row(work: str, runs: list[Run], out: Path, *theirs: Run) -> dict[str, object]:
    seconds = statistics.median(run.seconds for run in runs)
    peer = statistics.median(run.seconds for run in theirs) if theirs else 0
    with open(out / "pairs.tsv") as file:
        pairs = sum(1 for _ in file) - 1
    return {
        "Training against test": work,
        "Pairs": f"{pairs:,}",
        "Ours, s": f"{seconds:.2f}",
        "Peak MB": f"{runs[0].peak_mb:.0f}",
        "Authors' tool, s": f"{peer:.2f}" if theirs else "",
        "Ratio": f"{peer / seconds:.0f}x" if theirs else "",
    }


def beside_authors(args: argparse.Namespace, scratch: Path) -> dict[str, object]:
    train, test, out = scratch / "fcgec.para", scratch / "nacgec.para", scratch / "ours"
    measure(BIN / "multiref", "convert", args.fcgec / "data" / "FCGEC_valid.json", "-o", train)
    test.write_bytes((args.data / "nacgec" / "nacgec.dev.ref.para").read_bytes())
    tool = args.mrgec / "utils" / "handle_data_leakage_tool" / "handle_leakage.py"
    flags = ["--data_dir", scratch, "--train_file", train.name, "--frozen_test_files", test.name]
    theirs = [measure(sys.executable, tool, *flags, "--out_dir", scratch / "theirs") for _ in range(3)]
    runs = [ours(train, "--frozen", test, out) for _ in range(5)]
    return row("FCGEC valid, NaCGEC dev", runs, out, *theirs)


def at_size(data: Path, scratch: Path, train: int, test: int, chinese: bool, remedy: str) -> dict[str, object]:
    records, out = real_pairs(data, chinese), scratch / "ours"
    for seed, (name, count) in enumerate({"train": train, "test": test}.items()):
        pairs = enumerate(spliced(records, count, seed))
        write_lines(scratch / name, (f"{number}\t{source}\t{reference}" for number, (source, reference) in pairs))
    work = f"{train:,} against {test:,}, {'Chinese' if chinese else 'English'}, `{remedy}`"
    return row(work, [ours(scratch / "train", remedy, scratch / "test", out)], out)


def run(args: argparse.Namespace, scratch: Path) -> None:
    publish("leakage", [beside_authors(args, scratch), *(at_size(args.data, scratch, *size) for size in SIZES)])
