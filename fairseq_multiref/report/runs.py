"""The outputs, scores and logs that a recipe left in its folder."""

from functools import cached_property
from pathlib import Path

from ..combining.analysis import Analysis
from ..corpus import read_corpus
from ..errors import InputError
from ..scoring import Score, Scorer, read_hypotheses
from .leakage import Leakage, read_check
from .manifest import MANIFEST, Run, read_manifest
from .training_log import TrainingLog

_DISPLAY_NAMES = {
    "cat": "CAT",
    "mld": "MLD",
    "avg": "AvgL",
    "min": "MinL",
    "two_stage": "AvgL + MinL",
    "no_token": "no token",
    "levels": "default level",
}


def display_name(system: str) -> str:
    """What the papers call a system that the recipes know by this name."""
    return _DISPLAY_NAMES.get(system, system)


class Experiment:
    """Systems that are compared on the same sets: a folder with a recipe.tsv. A recipe may write several.

    Attributes:
        runs: each system's finished runs, in order of seed. The first system is the baseline.
        scorers: each set's scorer, by the set's name.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        finished = sorted(self.manifest.data_bins, key=lambda run: (len(run.seed), run.seed))  # seed 2 before seed 10
        self.runs: dict[str, list[Run]] = {}
        for system in self.manifest.systems:
            if runs := [run for run in finished if run.system == system]:
                self.runs[system] = runs
        if not self.runs:
            raise InputError(f"{folder}: no model is finished yet")

        sets = folder / "sets" / self.manifest.data_bins[finished[0]]
        self.scorers: dict[str, Scorer] = {}
        for name, metric in self.manifest.metrics.items():
            gold = read_corpus(sets / name / "bin" / "test.records.jsonl")
            self.scorers[name] = Scorer(gold, metric, name, self.manifest.language)

    @property
    def all_runs(self) -> list[Run]:
        return [run for runs in self.runs.values() for run in runs]

    def _folder_of(self, run: Run) -> Path:
        return self.folder / "models" / run.system / run.seed

    @cached_property
    def scores(self) -> dict[str, dict[str, list[Score]]]:
        """By set and system, the score of each run."""
        return {
            name: {system: [self._score(run, name) for run in runs] for system, runs in self.runs.items()}
            for name in self.scorers
        }

    def _score(self, run: Run, set_name: str) -> Score:
        scorer = self.scorers[set_name]
        return scorer.score(read_hypotheses(self._folder_of(run) / set_name / "output", len(scorer.sources)))

    @cached_property
    def analyses(self) -> dict[str, dict[str, list[Analysis]]]:
        """By set and system, the analysis of each run's edit levels. Systems without edit levels are absent."""
        analyses: dict[str, dict[str, list[Analysis]]] = {name: {} for name in self.scorers}
        for name, scorer in self.scorers.items():
            for system, runs in self.runs.items():
                paths = [self._folder_of(run) / name / "candidates.jsonl" for run in runs]
                if all(path.exists() for path in paths):
                    analyses[name][system] = [Analysis(path, scorer) for path in paths]
        return analyses

    @cached_property
    def leakage(self) -> list[Leakage]:
        """For each training corpus and set."""
        return [leakage for check in self.manifest.leakage_checks for leakage in read_check(*check)]

    @cached_property
    def logs(self) -> dict[Run, TrainingLog]:
        return {run: TrainingLog(self._folder_of(run) / "train" / "output") for run in self.all_runs}

    @property
    def trained_runs(self) -> list[Run]:
        """The runs that the recipe trained, as opposed to the models that it was given."""
        return [run for run in self.all_runs if self.logs[run].last_update is not None]


def find_experiments(folder: Path) -> list[Experiment]:
    """The experiments in a folder, and up to two levels below it."""
    manifests = sorted([*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}"), *folder.glob(f"*/*/{MANIFEST}")])
    if not manifests:
        raise InputError(f"{folder}: no {MANIFEST} here or just below; give the --out folder of a recipe")
    return [Experiment(path.parent) for path in manifests]
