"""Timing whole processes, and writing the results into the docs."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
PLUGIN = ["--user-dir", ROOT / "fairseq_multiref"]


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str


def measure(*command: object, cwd: Path | None = None, codes: Sequence[int] = (0,)) -> Run:
    """Runs the command to its end. `output` is its standard output and error."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read().decode(errors="replace")
    if os.waitstatus_to_exitcode(status) not in codes:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{output[-3000:]}")
    return Run(seconds, usage.ru_maxrss / 1024, output)


def publish(name: str, rows: Sequence[dict[str, object]]) -> None:
    """Prints a table, and puts it between the markers with this name in docs/performance.md."""
    table = tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)
    print(table, end="\n\n", flush=True)
    page = ROOT / "docs" / "performance.md"
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(place.sub(lambda match: f"{match[1]}{table}\n{match[2]}", page.read_text()))
