"""`multiref correct`: what confidence and its guards do to precision, its speed, and its memory on large input."""

import json
import random
import subprocess
import time
from argparse import Namespace
from collections import Counter
from pathlib import Path

from common import BIN, PLUGIN, measure, publish
from decoding import BATCH_TOKENS, rate
from inputs import make_bins

from fairseq_multiref import Corrector
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.correction import Correction
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.scoring import Scorer, read_hypotheses
from fairseq_multiref.text import english

CORRECT = [BIN / "multiref", "correct"]


def conll13(args: Namespace) -> list[Record]:
    return read_corpus(args.data / "conll13" / "official_2013-preprocessed.m2")


def conll14(args: Namespace) -> list[str]:
    return [record.source for record in read_corpus(args.data / "conll14" / "source.txt")]


def generate(checkpoint: Path, sources: list[str], folder: Path) -> list[object]:
    """The command for fairseq-generate, with the settings that `multiref correct` has by default."""
    records = [Record(str(number), text) for number, text in enumerate(sources)]
    command = make_bins(records, "test", Vocabulary.like(checkpoint), folder).ours("fairseq-generate")
    flags = ["--search", "guided", "--beam", 12, "--precision", "auto", "--max-tokens", BATCH_TOKENS]
    return [*command, "--path", checkpoint, *flags, "--num-workers", 0]


def scores(gold: list[Record], outputs: object) -> dict[str, str]:
    values = Scorer(gold, "conll14").score(outputs).values
    return {name: f"{100 * values[key]:.1f}" for name, key in (("P", "precision"), ("R", "recall"), ("F0.5", "f"))}


def detokenize(text: str) -> str:
    tokens = text.split()
    return "".join(" " * space + token for space, token in zip(english.spaces_before(tokens), tokens, strict=True))


def quality(args: Namespace, scratch: Path) -> None:
    gold, corrector = conll13(args), Corrector.load(args.english)
    sources = [record.source for record in gold]
    results, rows = corrector.correct(sources), []
    for least in (step / 10 for step in range(9)):
        kept = [Correction(one.source, [edit for edit in one.edits if edit.confidence >= least]) for one in results]
        count = sum(len(one.edits) for one in kept)
        rows.append({"--min-confidence": least, "Edits": count} | scores(gold, [one.text for one in kept]))
    publish("confidence", rows)

    (scratch / "log").write_text(measure(*generate(args.english, sources, scratch / "conll13")).output)
    # Ordinary text can be scored only where tokenizing it again gives the gold's tokens.
    same = [at for at, text in enumerate(sources) if english.tokenize(detokenize(text)) == text.split()]
    some, ordinary = [gold[at] for at in same], corrector.correct([detokenize(sources[at]) for at in same])
    systems = [
        ("fairseq-generate", gold, read_hypotheses(scratch / "log", len(gold))),
        ("multiref correct", gold, [one.text for one in results]),
        ("multiref correct, tokenized input", some, [results[at].text for at in same]),
        ("multiref correct, ordinary input", some, [" ".join(english.tokenize(one.text)) for one in ordinary]),
    ]
    publish("guards", [{"System": name, "Sentences": len(part)} | scores(part, texts) for name, part, texts in systems])
    print(f"fallbacks: {sum(one.fallbacks for one in results)}")


def time_to_answer(checkpoint: Path, path: Path) -> tuple[float, float]:
    """The seconds from starting the command to its first line of output, and to its last."""
    start = time.perf_counter()
    with subprocess.Popen([*CORRECT, checkpoint, path], stdout=subprocess.PIPE) as process:
        times = [time.perf_counter() - start for _ in process.stdout]
    assert process.returncode == 0
    return times[0], times[-1]


def speed(args: Namespace, scratch: Path) -> None:
    sources = conll14(args)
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


def tiny_model(args: Namespace, scratch: Path) -> tuple[Path, list[str]]:
    """A model that is quick enough for 10 MB, and sentences for it: runs of 20 long words, one of them misspelt."""
    counts = Counter(word for text in conll14(args) for word in text.split() if len(word) > 8 and word.islower())
    words, rng = [word for word, _ in counts.most_common(20)], random.Random(0)
    texts = [" ".join(["So", *rng.sample(words, 20)]) + "." for _ in range(10_000)]
    pairs = [(text.replace(words[0], words[0][1:]), text) for text in texts]
    for name, part in (("train", pairs[10:]), ("dev", pairs[:10])):
        (scratch / name).write_text(
            "".join(json.dumps({"source": one, "references": [two]}) + "\n" for one, two in part)
        )
    splits = ["--train", scratch / "train", "--valid", scratch / "dev"]
    measure(BIN / "multiref", "prepare", *splits, "--sentencepiece", 400, "--out", scratch / "bin")
    flags = "--arch transformer_tiny --share-all-embeddings --criterion multiref_avg --optimizer adam --lr 3e-3"
    flags += " --lr-scheduler inverse_sqrt --warmup-updates 100 --max-update 800 --max-tokens 600 --dropout 0"
    measure(BIN / "fairseq-train", scratch / "bin", *PLUGIN, *flags.split(), "--save-dir", scratch / "tiny")
    return scratch / "tiny" / "checkpoint_last.pt", [source for source, _ in pairs]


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
    quality(args, scratch)
