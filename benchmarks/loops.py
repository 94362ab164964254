"""What guided search costs on text that loops, against prose of the same length."""

import time
from argparse import Namespace
from pathlib import Path

from common import publish

from fairseq_multiref import Corrector
from fairseq_multiref.corpus import read_corpus

LOOPS = [
    ("He walk and", 5),
    ("He walk and", 15),
    ("He walk and", 50),
    ("He walk and", 700),
    ("I has a apple .", 30),
    ("the", 150),
]
PROSE_WORDS = 600  # prose is timed on at least this many, in several texts


def seconds_each(corrector: Corrector, texts: list[str]) -> float:
    """The mean time for one of the `texts`, given alone."""
    start = time.perf_counter()
    for text in texts:
        corrector.correct([text], markup="plain")
    return (time.perf_counter() - start) / len(texts)


def prose(sentences: list[str], length: int) -> list[str]:
    """Texts of `length` words. Each starts at a sentence, and runs on into the next ones."""
    starts = range(0, len(sentences), 25)[: max(1, PROSE_WORDS // length)]
    return [" ".join(" ".join(sentences[start:]).split()[:length]) for start in starts]


def run(args: Namespace, scratch: Path) -> None:
    corrector = Corrector.load(args.english)
    sentences = [record.source for record in read_corpus(args.data / "conll14" / "source.txt")]
    seconds_each(corrector, sentences[-5:])  # a warm-up
    rows = []
    for phrase, times in LOOPS:
        text = " ".join([phrase] * times)
        words = len(text.split())
        usual, looping = seconds_each(corrector, prose(sentences, words)), seconds_each(corrector, [text])
        rows.append(
            {
                "Text": f'"{phrase}", {times} times',
                "Words": words,
                "Seconds": f"{looping:.2f}",
                "Prose, s": f"{usual:.2f}",
                "Against prose": f"{looping / usual:.1f}x",
            }
        )
    publish("loops", rows)
