"""`multiref convert` and `stats` on a million pairs, as whole processes. With --mrgec, the authors' cleaning too."""

import argparse
import json
import shutil
import sys
from pathlib import Path

from common import BIN, Run, measure, publish
from spliced import real_pairs, spliced

from fairseq_multiref.files import write_lines

PAIRS = 1_000_000


def row(work: str, run: Run) -> dict[str, object]:
    """A row of the published table."""
    return {"Work": work, "Seconds": f"{run.seconds:.1f}", "Peak MB": f"{run.peak_mb:.0f}"}


def write_corpora(data: Path, lang8_file: Path, json_file: Path) -> None:
    """Writes the same pairs, each spliced from two real ones, in Lang-8's format and as indented JSON."""
    pairs = list(spliced(real_pairs(data), PAIRS, seed=0))
    write_lines(lang8_file, (f"1\t1\t{source}\t{text}" for source, text in pairs))
    entries = [{"id": number, "sentence": source, "answers": [text]} for number, (source, text) in enumerate(pairs)]
    json_file.write_text(json.dumps(entries, ensure_ascii=False, indent=2))


def run(args: argparse.Namespace, scratch: Path) -> None:
    # The authors' script looks for these two names in its working folder.
    corpus, listed = scratch / "data.train", scratch / "filter_sentences.txt"
    document, out = scratch / "corpus.json", scratch / "out.jsonl"
    write_corpora(args.data, corpus, document)
    shutil.copy(args.data / "mucgec" / listed.name, listed)
    convert = [BIN / "multiref", "convert"]
    cleaning = ["--clean", "lang8", "--exclude", listed]
    rows = [
        row("`convert`, Lang-8 to JSON Lines", measure(*convert, corpus, "-o", out)),
        row("`stats` of that JSON Lines file", measure(BIN / "multiref", "stats", out)),
        row("`convert --clean lang8 --exclude`, from indented JSON", measure(*convert, document, "-o", out, *cleaning)),
        row("`convert --clean lang8 --exclude`", measure(*convert, corpus, "-o", out, *cleaning)),
    ]
    if args.mrgec:
        (scratch / "filter_sentences_lang8.txt").touch()
        theirs = measure(sys.executable, args.mrgec / "utils" / "clean_lang8.py", cwd=scratch)
        rows.append(row("The authors' `clean_lang8.py`", theirs))
    publish("corpora", rows)
