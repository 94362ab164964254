"""What a recipe left in its folder. `recipe.tsv` lists it, a fact to a row."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..corpus import read_corpus
from ..errors import InputError
from ..files import read_lines
from ..reranking.analysis import Analysis
from ..scoring import Score, Scorer, read_hypotheses

MANIFEST = "recipe.tsv"
_FIELDS = {"title": 1, "systems": None, "set": 2, "model": 3, "corpus": 2, "lm": 1, "paper": 3}
_LOG = re.compile(r"\| (train|valid|train_inner) \| (\{.*\})$")


@dataclass
class Output:
    """One model's, on one set."""

    texts: list[str]
    score: Score


class Part:
    """One comparison. `seeds` lists each system's finished runs; the first system is the baseline."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.rows = folder, defaultdict(list)
        for number, line in enumerate(read_lines(folder / MANIFEST), 1):
            kind, *fields = line.split("\t")
            if line.strip() and (kind not in _FIELDS or (_FIELDS[kind] or len(fields)) != len(fields)):
                raise InputError(f"{folder / MANIFEST}:{number}: not a row that a recipe writes")
            self.rows[kind].append(fields)
        self.title = " ".join(title for (title,) in self.rows["title"])
        self.paper = {(system, name): score for system, name, score in self.rows["paper"]}
        self.lm = next((folder / path for (path,) in self.rows["lm"]), None)
        finished = sorted(self.rows["model"], key=lambda row: (len(row[1]), row[1]))
        systems = (system for row in self.rows["systems"] for system in row)
        seeds = {system: [seed for name, seed, _ in finished if name == system] for system in systems}
        self.seeds = {system: some for system, some in seeds.items() if some}
        if not self.seeds:
            raise InputError(f"{folder}: no model is finished yet")
        data = finished[0][2]
        self.scorers = {
            name: Scorer(read_corpus(folder / "sets" / data / name / "bin" / "test.records.jsonl"), metric, name)
            for name, metric in self.rows["set"]
        }

    def path(self, system: str, seed: str, *names: str) -> Path:
        return self.folder.joinpath("models", system, seed, *names)

    @cached_property
    def outputs(self) -> dict[tuple[str, str], list[Output]]:
        """By system and set, for each seed."""
        outputs = defaultdict(list)
        for name, scorer in self.scorers.items():
            for system, seeds in self.seeds.items():
                for seed in seeds:
                    hypotheses = read_hypotheses(self.path(system, seed, name, "output"), len(scorer.sources))
                    outputs[system, name].append(Output(hypotheses.texts, scorer.score(hypotheses)))
        return outputs

    @cached_property
    def analyses(self) -> dict[str, list[Analysis]]:
        """By set, for each model with edit levels."""
        runs = [(system, seed) for system, seeds in self.seeds.items() for seed in seeds]
        paths = {name: [self.path(*run, name, "candidates.jsonl") for run in runs] for name in self.scorers}
        found = {name: [Analysis(one, self.scorers[name]) for one in paths[name] if one.exists()] for name in paths}
        return {name: some for name, some in found.items() if some}

    def log(self, system: str, seed: str, tag: str) -> list[dict[str, Any]]:
        """fairseq-train's records with this tag, in order. Of an update that a resumed run repeats, the last counts."""
        matches = map(_LOG.search, read_lines(self.path(system, seed, "train", "output"), "utf-8"))
        records = (json.loads(match[2]) for match in matches if match and match[1] == tag)
        bare = [{key.removeprefix(f"{tag}_"): value for key, value in record.items()} for record in records]
        return [record for _, record in sorted({int(record["num_updates"]): record for record in bare}.items())]

    def switch(self, system: str, seed: str) -> int | None:
        """The update after which the loss is the minimum, for a loss with two stages."""
        log = "\n".join(read_lines(self.path(system, seed, "train", "output"), "utf-8"))
        return int(match[1]) if (match := re.search(r"'first_stage_updates': (\d+)", log)) else None


def find_parts(folder: Path) -> list[Part]:
    manifests = sorted([*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}"), *folder.glob(f"*/*/{MANIFEST}")])
    if not manifests:
        raise InputError(f"{folder}: no {MANIFEST} here or just below; give the --out folder of a recipe")
    return [Part(path.parent) for path in manifests]
