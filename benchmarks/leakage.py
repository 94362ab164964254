"""`multiref leakage` beside the authors' tool, and at the papers' sizes, as whole processes."""

import argparse
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from common import BIN, Run, measure, publish
from spliced import real_pairs, spliced

from fairseq_multiref.files import write_lines

# Training sentences, test sentences, whether they are Chinese, and the remedy.
SIZES = [(36_000, 18_000, True, "--move"), (600_000, 7_000, True, "--frozen"), (600_000, 7_000, False, "--frozen")]


def ours(train: Path, remedy: str, test: Path, out: Path) -> Run:
    """Times `multiref leakage`. `remedy` is the option that names the test set."""
    flags = ["--overwrite", "--whole-records"]  # the rule that the authors' tool applies
    return measure(BIN / "multiref", "leakage", "--train", train, remedy, test, "--out", out, *flags)


def row(work: str, out: Path, our_runs: list[Run], their_runs: Sequence[Run] = ()) -> dict[str, object]:
    """A row of the published table, with median times. `out` is the folder that our runs wrote."""
    our_seconds = statistics.median(run.seconds for run in our_runs)
    with open(out / "pairs.tsv") as file:
        pairs = sum(1 for _ in file) - 1
    cells: dict[str, object] = {
        "Training against test": work,
        "Pairs": f"{pairs:,}",
        "Ours, s": f"{our_seconds:.2f}",
        "Peak MB": f"{our_runs[0].peak_mb:.0f}",
        "Authors' tool, s": "",
        "Ratio": "",
    }
    if their_runs:
        their_seconds = statistics.median(run.seconds for run in their_runs)
        cells["Authors' tool, s"] = f"{their_seconds:.2f}"
        cells["Ratio"] = f"{their_seconds / our_seconds:.0f}x"
    return cells


def beside_authors(args: argparse.Namespace, scratch: Path) -> dict[str, object]:
    """Times both tools on the same two real corpora."""
    train, test, out = scratch / "fcgec.para", scratch / "nacgec.para", scratch / "ours"
    measure(BIN / "multiref", "convert", args.fcgec / "data" / "FCGEC_valid.json", "-o", train)
    test.write_bytes((args.data / "nacgec" / "nacgec.dev.ref.para").read_bytes())
    tool = args.mrgec / "utils" / "handle_data_leakage_tool" / "handle_leakage.py"
    flags = ["--data_dir", scratch, "--train_file", train.name, "--frozen_test_files", test.name]
    theirs = [measure(sys.executable, tool, *flags, "--out_dir", scratch / "theirs") for _ in range(3)]
    runs = [ours(train, "--frozen", test, out) for _ in range(5)]
    return row("FCGEC valid, NaCGEC dev", out, runs, theirs)


def at_size(
    data: Path, scratch: Path, train_size: int, test_size: int, chinese: bool, remedy: str
) -> dict[str, object]:
    """Times our search on corpora of these sizes, whose sentences are spliced from real ones."""
    records = real_pairs(data, chinese)
    train, test, out = scratch / "train", scratch / "test", scratch / "ours"
    for path, size, seed in (train, train_size, 0), (test, test_size, 1):
        pairs = enumerate(spliced(records, size, seed))
        write_lines(path, (f"{number}\t{source}\t{reference}" for number, (source, reference) in pairs))
    work = f"{train_size:,} against {test_size:,}, {'Chinese' if chinese else 'English'}, `{remedy}`"
    return row(work, out, [ours(train, remedy, test, out)])


def run(args: argparse.Namespace, scratch: Path) -> None:
    publish("leakage", [beside_authors(args, scratch), *(at_size(args.data, scratch, *size) for size in SIZES)])
