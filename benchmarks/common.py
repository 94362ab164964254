"""Timing whole processes, and writing the results into the docs."""

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from tabulate import tabulate

from fairseq_multiref.network.precision import has_bf16

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
PLUGIN = ["--user-dir", ROOT / "fairseq_multiref"]
# The precisions that this processor computes in natively. Training has no int8.
PRECISIONS = ["fp32", "bf16"] if has_bf16(torch.device("cpu")) else ["fp32"]
DECODING_PRECISIONS = [*PRECISIONS, "int8"] if torch.cpu._is_avx2_supported() else PRECISIONS
# A child's peak memory starts at its parent's, so commands are started from a small process.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stderr=subprocess.STDOUT)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, code, file=sys.stderr)
"""


@dataclass
class Run:
    """A finished command: its wall-clock time, its peak memory, and its standard output and error together."""

    seconds: float
    peak_mb: float
    output: str


def measure(*command: object, cwd: Path | None = None, codes: Sequence[int] = (0,)) -> Run:
    """Runs the command to its end. The benchmark stops if its exit status is not among `codes`."""
    done = subprocess.run([sys.executable, "-c", _WATCHER, *map(str, command)], cwd=cwd, capture_output=True, text=True)
    seconds, peak_kb, code = map(float, done.stderr.split()[-3:])
    if code not in codes:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{done.stdout[-3000:]}")
    return Run(seconds, peak_kb / 1024, done.stdout)


def publish(name: str, rows: Sequence[dict[str, object]]) -> None:
    """Prints a table, and writes it into the docs, between the markers <!-- NAME --> and <!-- end -->."""
    table = tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)
    print(table, end="\n\n", flush=True)
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in (ROOT / "docs").glob("*.md"):
        text = page.read_text()
        if place.search(text):
            page.write_text(place.sub(lambda match: f"{match[1]}{table}\n{match[2]}", text))
