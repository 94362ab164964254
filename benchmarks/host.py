"""The host's pace, which bounds a GPU's: fairseq-generate with a tiny model on one core, printing included."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from common import BIN, PLUGIN, ROOT, measure, publish
from tiny import tiny_model

FEW = 100  # sentences, whose run measures the start-up
GENERATE = ["env", "OMP_NUM_THREADS=1", sys.executable, ROOT / "benchmarks" / "timed_network.py"]


def timings(checkpoint: Path, sentences: list[str], search: str, scratch: Path) -> tuple[float, float]:
    """The seconds of a whole run, and those of them that guided search spent in the model."""
    text, data = scratch / f"{len(sentences)}.txt", scratch / f"{len(sentences)}"
    if not data.exists():
        text.write_text("".join(sentence + "\n" for sentence in sentences))
        measure(BIN / "multiref", "prepare", "--test", text, "--like", checkpoint, "--out", data)
    flags = ["--path", checkpoint, "--cpu", "--num-workers", 0, "--beam", 12, "--search", search]
    done = measure(*GENERATE, data, *PLUGIN, *flags)
    return done.seconds, float(re.search(r"seconds in the model: (\S+)", done.output)[1])


def run(args: Namespace, scratch: Path) -> None:
    checkpoint, sentences = tiny_model(args, scratch)
    rows = []
    for search, count in (("beam", len(sentences) // 10), ("guided", len(sentences))):
        few_seconds, few_in_model = timings(checkpoint, sentences[:FEW], search, scratch)
        seconds, in_model = timings(checkpoint, sentences[:count], search, scratch)
        whole = seconds - few_seconds
        outside = whole - (in_model - few_in_model)
        rows.append(
            {
                "Search": search,
                "Sentences/s": f"{(count - FEW) / whole:.0f}",
                "Without the time in the model": f"{(count - FEW) / outside:.0f}" if in_model else "",
            }
        )
    publish("host", rows)
