"""`multiref correct`: its speed, and its memory on large input."""

import subprocess
import time
from argparse import Namespace
from pathlib import Path

from common import BIN, measure, publish
from decoding import BATCH_TOKENS, rate
from inputs import make_bins
from tiny import tiny_model

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.text import english

CORRECT = [BIN / "multiref", "correct"]


def conll14(args: Namespace) -> list[str]:
    return [record.source for record in read_corpus(args.data / "conll14" / "source.txt")]


def generate(checkpoint: Path, sources: list[str], folder: Path) -> list[object]:
    """The command for fairseq-generate, with the settings that `multiref correct` has by default."""
    records = [Record(str(number), text) for number, text in enumerate(sources)]
    command = make_bins(records, "test", Vocabulary.like(checkpoint), folder).ours("fairseq-generate")
    flags = ["--search", "guided", "--beam", 12, "--precision", "auto", "--max-tokens", BATCH_TOKENS]
    return [*command, "--path", checkpoint, *flags, "--num-workers", 0]


def detokenize(text: str) -> str:
    tokens = text.split()
    spaces = english.spaces_before(tokens)
    return "".join(" " + token if has_space else token for has_space, token in zip(spaces, tokens, strict=True))


def time_to_answer(checkpoint: Path, path: Path) -> tuple[float, float]:
    """The seconds from starting the command to its first line of output, and to its last."""
    start = time.perf_counter()
    with subprocess.Popen([*CORRECT, checkpoint, path], stdout=subprocess.PIPE) as process:
        times = [time.perf_counter() - start for _ in process.stdout]
    assert process.returncode == 0
    return times[0], times[-1]


def speed(args: Namespace, scratch: Path) -> None:
    sources = conll14(args)[::4]
    done = measure(*generate(args.english, sources, scratch / "conll14"))
    rows = [("fairseq-generate", "", done.seconds, rate(done))]
    for name, texts in (("tokenized", sources), ("ordinary", map(detokenize, sources))):
        (scratch / name).write_text("".join(text + "\n" for text in texts))
        first, last = time_to_answer(args.english, scratch / name)
        rows.append((f"multiref correct, {name} input", f"{first:.1f}", last, len(sources) / (last - first)))
    publish(
        "correcting",
        [
            {
                "System": name,
                "First answer, s": first,
                "Whole run, s": f"{seconds:.1f}",
                "Sentences/s": f"{per_second:.1f}",
            }
            for name, first, seconds, per_second in rows
        ],
    )


def memory_row(model: str, checkpoint: Path, name: str, text: str, scratch: Path) -> dict[str, object]:
    (scratch / "input").write_text(text + "\n")
    done = measure(*CORRECT, checkpoint, scratch / "input")
    print(done.output.splitlines()[-1], flush=True)
    return {"Model": model, "Input": name, "Peak MB": f"{done.peak_mb:.0f}"}


def memory_cases(args: Namespace, scratch: Path) -> list[tuple[str, Path, str, str]]:
    (tiny, texts), prose = tiny_model(args, scratch), list(map(detokenize, conll14(args)))
    words = " ".join(filter(str.isalpha, " ".join(prose).split()))
    return [
        ("tiny", tiny, "a file of 100 kB", "\n".join(texts)[: 10**5]),
        ("tiny", tiny, "a file of 10 MB", "\n".join(texts * 6)[: 10**7]),
        ("tiny", tiny, "one line of 1,000,000 characters", " ".join(texts)[: 10**6]),
        ("bart-base", args.english, "a file of 100 kB", "\n".join(prose)[: 10**5]),
        ("bart-base", args.english, "one line of 100,000 characters", " ".join(prose)[: 10**5]),
        ("bart-base", args.english, "one line of 10,000 characters without punctuation", words[: 10**4]),
    ]


def run(args: Namespace, scratch: Path) -> None:
    speed(args, scratch)
    publish("correcting-memory", [memory_row(*case, scratch) for case in memory_cases(args, scratch)])
