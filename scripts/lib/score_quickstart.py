"""The quick start's last step: the scores of its dev set, unchanged and corrected. The argument is its --out folder."""

import contextlib
import sys
from pathlib import Path

from fairseq_multiref.cli.main import main as multiref
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.errors import InputError
from fairseq_multiref.files import write_lines
from fairseq_multiref.scoring import Scorer, read_hypotheses
from fairseq_multiref.scoring.cherrant import tables
from fairseq_multiref.text.language import is_chinese

GOLD = "data-bin/valid.records.jsonl"


def print_character_gleu(gold: list[Record]) -> None:
    """GLEU needs no tables. It counts what spaces set apart, so each character is set apart."""
    spaced = [Record(one.id, " ".join(one.source), tuple(map(" ".join, one.targets))) for one in gold]
    scorer = Scorer(spaced, "gleu")
    for name in ("unchanged.txt", "corrected.log"):
        outputs = [" ".join(text) for text in read_hypotheses(name, len(gold)).texts]
        print(f"{name}: GLEU over characters {100 * scorer.score(outputs).values['gleu']:.2f}")


def main() -> int:
    gold = read_corpus(GOLD)
    sources = [" ".join(record.source.split()) for record in gold]
    write_lines(Path("unchanged.txt"), sources)
    metric = "cherrant" if is_chinese(sources) else "gleu"
    if metric == "cherrant":
        try:
            tables.thesaurus()
            tables.confusions()
        except InputError as error:
            print(f"No ChERRANT score: {error}")
            print_character_gleu(gold)
            return 0
    return multiref(["score", "--metric", metric, "--gold", GOLD, "--hyp", "unchanged.txt", "corrected.log"])


if __name__ == "__main__":
    with contextlib.chdir(sys.argv[1]):
        sys.exit(main())
