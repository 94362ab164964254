"""Folders laid out as a recipe leaves them, with made-up outputs whose scores can be worked out by hand."""

import json

from corpus_files import a_line

from fairseq_multiref.combining.candidates import Candidate, Proposals
from fairseq_multiref.corpus import Record
from fairseq_multiref.corpus.levels import Levels
from fairseq_multiref.corpus.readers import read_records


def gold_of(types):
    """A sentence for each of these error types, with one error."""
    lines = []
    for number, kind in enumerate(types):
        lines += [f"S Cat {number} sleep here .", a_line(2, 3, "sleeps", kind=kind)]
    return read_records(lines, "gold", "m2")


def outputs(gold, right, wrong=()):
    """Corrects the sentences with an index in `right`, miscorrects those in `wrong`, and leaves the others."""
    words = dict.fromkeys(right, "sleeps") | dict.fromkeys(wrong, "slept")
    return [record.source.replace("sleep", words.get(index, "sleep")) for index, record in enumerate(gold)]


def log_line(split, updates, **losses):
    record = {f"{split}_{key}": str(value) for key, value in {"num_updates": updates, **losses}.items()}
    return f"time | INFO | {split} | {json.dumps(record)}"


class RecipeFolder:
    """It has one set, `dev`."""

    def __init__(self, path, gold, metric="m2"):
        self.path, self.gold = path, gold
        self.write("sets/main/dev/bin/test.records.jsonl", map(Record.to_json, gold))
        self.note("title", "Made up")
        self.note("set", "dev", metric)

    def write(self, name, lines):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def note(self, *fields):
        with open(self.path / "recipe.tsv", "a", encoding="utf-8") as file:
            print(*fields, sep="\t", file=file)

    def add_system(self, system, *outputs_by_seed):
        self.note("systems", system)
        for seed, texts in enumerate(outputs_by_seed, 1):
            self.write(f"models/{system}/{seed}/dev/output", texts)
            self.note("model", system, seed, "main")

    def add_log(self, system, seed, **losses):
        lines = [log_line(split, updates, **losses) for updates in (10, 20, 30) for split in ("train", "valid")]
        self.write(f"models/{system}/{seed}/train/output", lines)

    def add_two_levels(self, system, seed, light, heavy):
        levels = Levels.of([Record("1", "a b c d", ("a b c", "a"))], 2, chinese=False)
        lines = []
        for index, record in enumerate(self.gold):
            candidates = [Candidate(1, light[index], -0.1, 6), Candidate(2, heavy[index], -0.2, 6)]
            lines.append(Proposals(record.source, candidates).to_json(index, levels))
        self.write(f"models/{system}/{seed}/dev/candidates.jsonl", lines)
