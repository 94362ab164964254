"""`multiref correct`: what its guards do to F0.5 and to correct prose, its speed, and its memory on large input."""

import re
import subprocess
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from pydoc_data.topics import topics

from common import BIN, measure, publish
from decoding import BATCH_TOKENS, rate
from inputs import make_bins
from tiny import tiny_model

from fairseq_multiref import Corrector
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.scoring import Scorer, read_hypotheses
from fairseq_multiref.text import english
from fairseq_multiref.text.sentences import split_sentences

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


def scores(gold: list[Record], outputs: Sequence[str]) -> dict[str, str]:
    score = Scorer(gold, "conll14").score(outputs)
    return {"P": f"{100 * score.precision:.1f}", "R": f"{100 * score.recall:.1f}", "F0.5": f"{100 * score.f:.1f}"}


def detokenize(text: str) -> str:
    tokens = text.split()
    spaces = english.spaces_before(tokens)
    return "".join(" " + token if has_space else token for has_space, token in zip(spaces, tokens, strict=True))


def confidence(corrector: Corrector, gold: list[Record]) -> None:
    drafts, rows = corrector.propose([record.source for record in gold], markup="plain"), []
    for min_confidence in (0.0, 0.1, 0.2, 0.3, 0.4):
        outputs = [draft.at(min_confidence).text for draft in drafts]
        rows.append({"--min-confidence": min_confidence} | scores(gold, outputs))
    publish("confidence", rows)


def guards(corrector: Corrector, args: Namespace, scratch: Path) -> None:
    """The model's own output against the guarded one, on the test set."""
    gold = read_corpus(args.data / "conll14" / "official-2014.combined.m2")
    sources = [record.source for record in gold]
    (scratch / "log").write_text(measure(*generate(args.english, sources, scratch / "raw")).output)
    systems = {
        "The model's own output": read_hypotheses(scratch / "log", len(gold)),
        "multiref correct": [result.text for result in corrector.correct(sources, markup="plain")],
    }
    publish("guards", [{"System": name} | scores(gold, outputs) for name, outputs in systems.items()])


def is_sentence(text: str) -> bool:
    return 6 <= len(text.split()) <= 35 and text[0].isupper() and text.endswith(".")


def plain_sentences(paragraphs: Iterable[str]) -> list[str]:
    """The sentences that have no code or figures, each once."""
    sentences = {sentence for paragraph in paragraphs for sentence in split_sentences(" ".join(paragraph.split()))}
    return sorted(text for text in sentences if is_sentence(text) and re.fullmatch(r"[A-Za-z ,.;’'()-]+", text))


def correct_prose(args: Namespace) -> dict[str, list[str]]:
    """Sentences that need no correction, by their origin."""
    references = [path.read_text().splitlines() for path in sorted((args.data / "gmeg" / "wiki").glob("ref*"))]
    votes = [Counter(versions).most_common(1)[0] for versions in zip(*references, strict=True)]
    manual = [paragraph for topic in topics.values() for paragraph in topic.split("\n\n")]
    return {
        "Wikipedia, as three of GMEG's four annotators have it": [
            detokenize(text) for text, count in votes if count >= 3 and is_sentence(text)
        ],
        "Python's language reference": plain_sentences(text for text in manual if not re.search(r"(?m)^[ *+|]", text)),
    }


def false_edits(corrector: Corrector, args: Namespace) -> None:
    rows = []
    for origin, sentences in correct_prose(args).items():
        edited = sum(bool(result.edits) for result in corrector.correct(sentences))
        rows.append({"Correct prose": origin, "Sentences": len(sentences), "Edited": edited})
    publish("false-edits", rows)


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
    corrector = Corrector.load(args.english)
    confidence(corrector, conll13(args))
    guards(corrector, args, scratch)
    false_edits(corrector, args)
