"""`multiref score` beside the official scorers, as whole processes."""

import argparse
import os
import statistics
import sys
from pathlib import Path

from common import BIN, Run, measure, publish


def ours(*args: object) -> Run:
    """`multiref score`: the median of five runs, or one run if it is slow. A refusal counts too."""
    runs = [measure(BIN / "multiref", "score", *args, codes=(0, 1))]
    if runs[0].seconds < 2:
        runs += [measure(BIN / "multiref", "score", *args, codes=(0, 1)) for _ in range(4)]
    return Run(statistics.median(run.seconds for run in runs), runs[0].peak_mb, runs[0].output)


def row(work: str, run: Run, *official: Run) -> dict[str, object]:
    """A row of the table. `official` are the commands that the official scorer needs for the same work."""
    theirs = sum(part.seconds for part in official)
    if run.output.startswith("error"):
        work += " (refused)"
    return {
        "Work": work,
        "Ours, s": f"{run.seconds:.2f}",
        "Peak MB": f"{run.peak_mb:.0f}",
        "Official, s": f"{theirs:.2f}" if official else "",
        "Ratio": f"{theirs / run.seconds:.1f}x" if official else "",
    }


def beside_official(args: argparse.Namespace, scratch: Path) -> list[dict[str, object]]:
    gold, hyp = (args.data / "mucgec" / name for name in ("MuCGEC_dev.txt", "example_pred_dev.txt"))
    official = [
        measure(
            sys.executable, "parallel_to_m2.py", "-f", path, "-o", scratch / path.name, "-g", "char", cwd=args.cherrant
        )
        for path in (gold, hyp)
    ]
    files = ["-hyp", scratch / hyp.name, "-ref", scratch / gold.name]
    official.append(measure(sys.executable, "compare_m2_for_evaluation.py", *files, cwd=args.cherrant))
    rows = [row("ChERRANT, MuCGEC dev", ours("--preset", "mucgec", "--gold", gold, "--hyp", hyp), *official)]

    gold = args.data / "conll14" / "official-2014.combined.m2"
    for hyp in sorted((args.data / "conll14" / "systems").iterdir()):
        theirs = measure(args.python2, args.m2scorer / "scripts" / "m2scorer.py", hyp, gold)
        rows.append(
            row(f"MaxMatch, CoNLL-14, {hyp.stem}", ours("--preset", "conll14", "--gold", gold, "--hyp", hyp), theirs)
        )

    source, hyp, *references = (
        args.data / "jfleg" / f"test.{end}" for end in ["src", "spellchecked.src", "ref0", "ref1", "ref2", "ref3"]
    )
    theirs = measure(sys.executable, args.jfleg / "eval" / "gleu.py", "-r", *references, "-s", source, "--hyp", hyp)
    run = ours("--preset", "jfleg", "--gold", *references, "--source", source, "--hyp", hyp)
    return [*rows, row("GLEU, JFLEG test", run, theirs)]


def beside_errant(work: str, gold: Path, hyp: Path, scratch: Path) -> dict[str, object]:
    """Our whole score against `errant_parallel`, which only extracts the edits. The edits must be the same."""
    sources = [line.removeprefix("S ") for line in gold.read_text().splitlines(keepends=True) if line.startswith("S ")]
    (scratch / "sources").write_text("".join(sources))
    official_m2, our_m2 = scratch / "official.m2", scratch / "ours.m2"
    theirs = measure(BIN / "errant_parallel", "-orig", scratch / "sources", "-cor", hyp, "-out", official_m2)
    run = ours("--preset", "bea", "--gold", gold, "--hyp", hyp, "--write-m2", our_m2)
    if our_m2.read_text() != official_m2.read_text():
        sys.exit(f"the edits of {hyp} differ from errant_parallel's")
    return row(work, run, theirs)


def large_and_hard(data: Path, scratch: Path) -> list[dict[str, object]]:
    """Inputs ten times the usual size, and sentences that are the worst case for each alignment."""

    def case(work: str, metric: str, gold: str, hyp: str) -> dict[str, object]:
        (scratch / "gold").write_text(gold)
        (scratch / "hyp").write_text(hyp)
        return row(work, ours("--metric", metric, "--gold", scratch / "gold", "--hyp", scratch / "hyp"))

    chinese = [
        (data / "mucgec" / name).read_text().strip() + "\n" for name in ("MuCGEC_dev.txt", "example_pred_dev.txt")
    ]
    english = [(data / "conll14" / name).read_text() for name in ("official-2014.combined.m2", "systems/T5-11B.txt")]
    rows = [case("ChERRANT, MuCGEC dev ten times", "cherrant", *(text * 10 for text in chinese))]
    rows += [
        case(f"{name}, CoNLL-14 ten times", metric, *(text * 10 for text in english))
        for name, metric in (("MaxMatch", "m2"), ("GLEU", "gleu"))
    ]
    block = "S " + "we say that you do . " * 5 + "\nA 1 1|||M|||do|||REQUIRED|||-NONE-|||0\n"
    long = "S " + "we say that you do . " * 166 + "\n"
    for name, metric in (("MaxMatch", "m2"), ("GLEU", "gleu")):
        rows.append(case(f"{name}, 30 tokens become 1,000 repetitive ones", metric, block, "that you do " * 333))
        rows.append(case(f"{name}, 1,000 repetitive tokens on both sides", metric, long, "that you do " * 333))
    rows.append(
        case("ChERRANT, the same", "cherrant", f"1\t{'一步一步地走' * 166}\t{'一步步地走走' * 166}", "地一步走" * 250)
    )
    return rows


def run(args: argparse.Namespace, scratch: Path) -> None:
    os.environ["MULTIREF_DATA"] = str(args.cherrant / "data")
    rows = beside_official(args, scratch)
    gold = args.pillars / "data" / "evaluation_sets" / "bea-dev.m2"
    hyp = args.pillars / "data" / "system_preds" / "single_systems" / "T5-11B___bea-dev.txt"
    rows.append(beside_errant("ERRANT, BEA dev, T5-11B", gold, hyp, scratch))
    publish("scoring", rows + large_and_hard(args.data, scratch))
