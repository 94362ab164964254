"""What a recipe left in its folder. `recipe.tsv` lists it, a fact to a row."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..combining.analysis import Analysis
from ..corpus import read_corpus
from ..errors import InputError
from ..files import read_lines
from ..scoring import Score, Scorer, read_hypotheses
from .leakage import Leakage, read_check

MANIFEST = "recipe.tsv"
# Each kind of row, with its least and greatest number of fields.
_FIELDS = {
    "title": (1, 1),
    "systems": (0, math.inf),
    "set": (2, 2),
    "model": (3, 3),
    "corpus": (2, 2),
    "lm": (1, 1),
    "checkpoint": (3, 4),
    "language": (1, 1),
    "split_sentences": (1, 1),
    "paper": (3, 3),
    "leakage": (3, math.inf),
}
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
            if not line.strip():
                continue
            if kind not in _FIELDS or not _FIELDS[kind][0] <= len(fields) <= _FIELDS[kind][1]:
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
    def analyses(self) -> dict[str, dict[str, list[Analysis]]]:
        """By set and by system with edit levels, for each seed."""
        analyses: dict[str, dict[str, list[Analysis]]] = {}
        for name, scorer in self.scorers.items():
            for system, seeds in self.seeds.items():
                paths = [self.path(system, seed, name, "candidates.jsonl") for seed in seeds]
                if all(path.exists() for path in paths):
                    analyses.setdefault(name, {})[system] = [Analysis(path, scorer) for path in paths]
        return analyses

    @cached_property
    def leakage(self) -> list[Leakage]:
        """For each training corpus and set."""
        checks = self.rows["leakage"]
        return [found for step, data, *sets in checks for found in read_check(self.folder / step, data, sets)]

    def _log_lines(self, system: str, seed: str) -> list[str]:
        """A model that was trained elsewhere has no log."""
        path = self.path(system, seed, "train", "output")
        return read_lines(path, "utf-8") if path.exists() else []

    def log(self, system: str, seed: str, tag: str) -> list[dict[str, Any]]:
        """fairseq-train's records with this tag, in order. Of an update that a resumed run repeats, the last counts."""
        matches = map(_LOG.search, self._log_lines(system, seed))
        records = (json.loads(match[2]) for match in matches if match and match[1] == tag)
        bare = [{key.removeprefix(f"{tag}_"): value for key, value in record.items()} for record in records]
        return [record for _, record in sorted({int(record["num_updates"]): record for record in bare}.items())]

    def switch(self, system: str, seed: str) -> int | None:
        """The update after which the loss is the minimum, for a loss with two stages."""
        match = re.search(r"'first_stage_updates': (\d+)", "\n".join(self._log_lines(system, seed)))
        return int(match[1]) if match else None

    @cached_property
    def chosen_updates(self) -> dict[tuple[str, str], int]:
        """By system and seed, the updates behind the checkpoint that was decoded, unless it has been deleted."""
        updates = {}
        for system, seeds in self.seeds.items():
            for seed in seeds:
                path = self.path(system, seed, "train", "checkpoint_best.pt")
                if path.exists():
                    from ..network.checkpoints import read_checkpoint  # imports torch

                    updates[system, seed] = read_checkpoint(path)["optimizer_history"][-1]["num_updates"]
        return updates


def find_parts(folder: Path) -> list[Part]:
    manifests = sorted([*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}"), *folder.glob(f"*/*/{MANIFEST}")])
    if not manifests:
        raise InputError(f"{folder}: no {MANIFEST} here or just below; give the --out folder of a recipe")
    return [Part(path.parent) for path in manifests]
