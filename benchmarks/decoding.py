"""Decoding with tuned bart-base-sized models: stock beam search, CTranslate2 and guided search."""

import random
import re
import sys
from argparse import Namespace
from pathlib import Path

import torch
from common import DECODING_PRECISIONS, PRECISIONS, ROOT, Run, measure, publish
from inputs import Bins, make_bins

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary

CTRANSLATE2 = [sys.executable, ROOT / "benchmarks" / "with_ctranslate2.py"]
BATCH_TOKENS = 1000
GUIDED = [("guided", precision) for precision in DECODING_PRECISIONS]
BATCHED = [
    *(("stock", precision) for precision in PRECISIONS),
    ("CTranslate2", "int8"),
    ("CTranslate2 greedy", "int8"),
    *GUIDED,
    ("guided greedy", "int8"),
]
ALONE = [("stock", "fp32"), ("CTranslate2 greedy", "int8"), *GUIDED, ("guided greedy", "int8")]


def outputs(done: Run) -> dict[str, str]:
    """The H- lines of a run, by id."""
    return dict(re.findall(r"^H-(\d+)\t\S+\t(.*)$", done.output, re.MULTILINE))


def rate(done: Run) -> float:
    """The sentences a second that a run reports."""
    return float(re.search(r"\(([\d.]+) sentences/s", done.output)[1])


def as_stock(checkpoint: Path, copy: Path) -> None:
    """The checkpoint as stock fairseq would have saved it."""
    state = torch.load(checkpoint, mmap=True)
    state["cfg"]["model"] = Namespace(**state["cfg"]["model"] | {"task": "translation"})
    torch.save(state | {"last_optimizer_state": None}, copy)


def command(system: str, precision: str, bins: Bins, checkpoint: Path, converted: Path, alone: bool) -> list[object]:
    """The command line of one system. `converted` is the model for CTranslate2, and with .pt for stock fairseq.

    With `alone`, each sentence is a batch by itself.
    """
    beam = 1 if "greedy" in system else 12
    if system.startswith("CTranslate2"):
        return [*CTRANSLATE2, "decode", converted, bins.sources, beam, 1 if alone else BATCH_TOKENS]
    flags: list[object] = ["--beam", beam, "--num-workers", 0]
    flags += ["--batch-size", 1] if alone else ["--max-tokens", BATCH_TOKENS]
    if system == "stock":
        flags += ["--prefix-size", 1, "--max-len-a", 2, "--max-len-b", 20]  # the plugin's forced <s> and length limit
        return [*bins.stock("fairseq-generate", precision), "--path", converted.with_suffix(".pt"), *flags]
    flags += ["--search", "guided", "--precision", precision]
    flags += ["--split-sentences", "never"]  # the other systems decode whole lines too
    if precision == "int8":
        flags.append("--cpu")
    return [*bins.ours("fairseq-generate"), "--path", checkpoint, *flags]


def run(args: Namespace, scratch: Path) -> None:
    rows = []
    for language, checkpoint, corpus, count, joiner in (
        ("English", args.english, args.data / "conll14" / "source.txt", 128, " "),
        ("Chinese", args.chinese_bart, args.data / "mucgec" / "MuCGEC_test.txt", 64, ""),
    ):
        if checkpoint is None:
            continue
        vocabulary, sources = Vocabulary.like(checkpoint), [record.source for record in read_corpus(corpus)]
        # Neighbouring sentences are joined to make long ones, of which the corpora have few.
        joined = (joiner.join(sources[at : at + size]) for at in range(0, len(sources), 4) for size in (2, 4))
        long = [text for text in joined if 90 <= len(vocabulary.tokenizer.encode(text)) <= 110]
        short = random.Random(0).sample(
            [text for text in sources if len(vocabulary.tokenizer.encode(text)) < 60], count
        )
        for work, texts, systems in (
            ("sentences", short, BATCHED),
            ("of 100 tokens", long[:8], BATCHED),
            ("one at a time", short[: count // 4], ALONE),
        ):
            records = [Record(str(number), text) for number, text in enumerate(texts)]
            bins, converted = make_bins(records, "test", vocabulary, scratch / f"{language} {work}"), scratch / language
            if not converted.exists():
                as_stock(checkpoint, converted.with_suffix(".pt"))
                measure(*CTRANSLATE2, "convert", converted.with_suffix(".pt"), bins.folder / "stock", converted)
            runs = [measure(*command(*system, bins, checkpoint, converted, systems is ALONE)) for system in systems]
            rates = list(map(rate, runs))
            for (system, precision), done, speed in zip(systems, runs, rates, strict=True):
                same = len(outputs(done).items() & outputs(runs[0]).items())
                rows.append(
                    {
                        "Work": f"{language}, {len(texts)} {work}",
                        "System": f"{system}, {precision}",
                        "Sentences/s": f"{speed:.2f}",
                        "Against stock fp32": f"{speed / rates[0]:.1f}x",
                        "Same output": f"{same}/{len(texts)}",
                        "Start-up, s": f"{done.seconds - len(texts) / speed:.0f}",
                        "Peak MB": f"{done.peak_mb:.0f}",
                    }
                )
                print(*rows[-1].values(), sep=" | ", flush=True)
    publish("decoding", rows)
