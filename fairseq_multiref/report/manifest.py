"""recipe.tsv, in which a recipe writes down what it ran.

Each row is a kind and its fields, separated by tabs. Paths are relative to the file's folder.

    title TEXT
    systems SYSTEM...                       the order of the tables; the first system is the baseline
    set NAME METRIC                         a test set, and the metric or preset that scores it
    model SYSTEM SEED DATA_BIN              a model that has decoded every set
    checkpoint SYSTEM SEED UPDATES [FIRST_STAGE_UPDATES]    the checkpoint that decoded them
    corpus NAME PATH                        a training corpus
    lm PATH                                 a KenLM model, for choosing among edit levels
    paper SYSTEM SET SCORE                  a published score to show beside ours
    leakage FOLDER DATA_BIN SET...          a check of these sets against a data-bin's training corpus
    language zh|en                          by default, each set's own text decides
    split_sentences long|always|never       how the sets were decoded
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files import read_lines

MANIFEST = "recipe.tsv"


class Run(NamedTuple):
    """One trained model: a system, such as a training strategy, with one random seed."""

    system: str
    seed: str


class Checkpoint(NamedTuple):
    """The checkpoint that a run decoded with, after `updates` updates.

    `first_stage_updates` is when a two-stage loss turned from the average to the minimum, and None for other losses.
    """

    updates: int
    first_stage_updates: int | None = None


class LeakageCheck(NamedTuple):
    folder: Path
    data_bin: str
    sets: list[str]


@dataclass
class Manifest:
    """The rows of one recipe.tsv."""

    title: str = ""
    systems: list[str] = field(default_factory=list)
    metrics: dict[str, str] = field(default_factory=dict)  # by set
    data_bins: dict[Run, str] = field(default_factory=dict)  # of each finished run
    checkpoints: dict[Run, Checkpoint] = field(default_factory=dict)
    corpora: dict[str, Path] = field(default_factory=dict)
    language_model: Path | None = None
    paper_scores: dict[tuple[str, str], str] = field(default_factory=dict)  # by system and set
    leakage_checks: list[LeakageCheck] = field(default_factory=list)
    language: str = "auto"
    split_sentences: str | None = None

    def add_row(self, row: list[str], folder: Path) -> None:
        """Takes in a row of the file in `folder`. Raises ValueError for one that no recipe writes."""
        match row:
            case ["title", title]:
                self.title = title
            case ["systems", *systems]:
                self.systems += systems
            case ["set", name, metric]:
                self.metrics[name] = metric
            case ["model", system, seed, data_bin]:
                self.data_bins[Run(system, seed)] = data_bin
            case ["checkpoint", system, seed, updates] | ["checkpoint", system, seed, updates, ""]:
                self.checkpoints[Run(system, seed)] = Checkpoint(int(updates))
            case ["checkpoint", system, seed, updates, first_stage_updates]:
                self.checkpoints[Run(system, seed)] = Checkpoint(int(updates), int(first_stage_updates))
            case ["corpus", name, path]:
                self.corpora[name] = folder / path
            case ["lm", path]:
                self.language_model = folder / path
            case ["paper", system, set_name, score]:
                self.paper_scores[system, set_name] = score
            case ["leakage", path, data_bin, *sets] if sets:
                self.leakage_checks.append(LeakageCheck(folder / path, data_bin, sets))
            case ["language", "auto" | "zh" | "en" as language]:
                self.language = language
            case ["split_sentences", "long" | "always" | "never" as choice]:
                self.split_sentences = choice
            case _:
                raise ValueError


def read_manifest(folder: Path) -> Manifest:
    """Reads the recipe.tsv in a folder."""
    manifest = Manifest()
    for number, line in enumerate(read_lines(folder / MANIFEST), 1):
        if not line.strip():
            continue
        try:
            manifest.add_row(line.split("\t"), folder)
        except ValueError:
            raise InputError(f"{folder / MANIFEST}:{number}: not a row that a recipe writes") from None
    return manifest
