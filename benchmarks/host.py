"""The host's pace, which bounds a GPU's: fairseq-generate with a tiny model on one core, printing included."""

from argparse import Namespace
from pathlib import Path

from common import BIN, PLUGIN, measure, publish
from tiny import tiny_model

FEW = 100  # sentences, whose run measures the start-up
SEARCHES = {"beam 12": ["--search", "beam"], "guided": ["--search", "guided"]}


def run(args: Namespace, scratch: Path) -> None:
    checkpoint, sentences = tiny_model(args, scratch)
    rows = []
    for name, flags in SEARCHES.items():
        count = len(sentences) if name == "guided" else len(sentences) // 10
        seconds = []
        for size in (FEW, count):
            text, data = scratch / f"{size}.txt", scratch / f"{size}"
            if not data.exists():
                text.write_text("".join(sentence + "\n" for sentence in sentences[:size]))
                measure(BIN / "multiref", "prepare", "--test", text, "--like", checkpoint, "--out", data)
            command = [BIN / "fairseq-generate", data, *PLUGIN, "--path", checkpoint, "--cpu", "--num-workers", 0]
            seconds.append(measure("env", "OMP_NUM_THREADS=1", *command, "--beam", 12, *flags).seconds)
        rows.append({"Search": name, "Sentences/s": f"{(count - FEW) / (seconds[1] - seconds[0]):.0f}"})
    publish("host", rows)
