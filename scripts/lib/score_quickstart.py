"""The quick start's last step: scores its dev set, unchanged and corrected. The argument is its --out folder."""

import contextlib
import sys
from collections.abc import Iterable
from pathlib import Path

from fairseq_multiref.cli.main import main as multiref
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.errors import InputError
from fairseq_multiref.files import write_lines
from fairseq_multiref.scoring import Scorer, read_hypotheses
from fairseq_multiref.scoring.cherrant import tables
from fairseq_multiref.text.language import is_chinese

GOLD = "data-bin/valid.records.jsonl"
OUTPUTS = ["unchanged.txt", "corrected/output"]


def space_out(texts: Iterable[str]) -> list[str]:
    return [" ".join(text) for text in texts]


def print_character_gleu(gold: list[Record]) -> None:
    """For Chinese without ChERRANT's tables. GLEU splits at spaces, so a space goes between any two characters."""
    spaced = [Record(record.id, " ".join(record.source), tuple(space_out(record.targets))) for record in gold]
    scorer = Scorer(spaced, "gleu")
    for name in OUTPUTS:
        score = scorer.score(space_out(read_hypotheses(name, len(gold)).texts))
        print(f"{name}: GLEU over characters {100 * score.main:.2f}")


def main() -> int:
    gold = read_corpus(GOLD)
    sources = [" ".join(record.source.split()) for record in gold]
    write_lines(Path(OUTPUTS[0]), sources)
    metric = "gleu"
    if is_chinese(sources):
        metric = "cherrant"
        try:
            tables.thesaurus()
            tables.confusions()
        except InputError as error:
            print(f"No ChERRANT score: {error}")
            print_character_gleu(gold)
            return 0
    return multiref(["score", "--metric", metric, "--gold", GOLD, "--hyp", *OUTPUTS])


if __name__ == "__main__":
    with contextlib.chdir(sys.argv[1]):
        sys.exit(main())
