"""The report as one HTML page, and its tables as Markdown."""

import html
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tabulate import tabulate

from ..scoring import EditScore
from . import plots, tables
from .examples import Example, examples
from .manifest import MANIFEST
from .rendering import render
from .runs import Experiment, display_name

logger = logging.getLogger(__name__)

_SPLITTING = {
    "long": "Sentences were split: only in records longer than the training sentences",
    "always": "Sentences were split: in every record",
    "never": "Sentences were split: never",
}
_MARKDOWN_ESCAPES = {ord(mark): f"\\{mark}" for mark in "\\|[]*`"}


@dataclass
class Section:
    """A heading and a note, above a table, an SVG picture or examples."""

    title: str
    note: str
    rows: tables.Rows = field(default_factory=list)
    picture: bytes = b""
    examples: list[Example] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.picture or self.examples)


def _score_section(experiment: Experiment, set_name: str) -> Section:
    baseline = display_name(next(iter(experiment.runs)))
    notes = [f"Mean and deviation over seeds; p is a paired bootstrap over sentences against {baseline}"]
    if experiment.manifest.split_sentences:
        notes.append(_SPLITTING[experiment.manifest.split_sentences])
    notes.append(experiment.scorers[set_name].signature.replace("|", ", "))
    for found in experiment.leakage:
        if found.set_name == set_name and found.leaked:
            notes.append(f"Leakage: {found.share:.1%} of the records have a cognate in {found.data_bin}")
    return Section(set_name, ". ".join(notes), tables.systems(experiment, set_name))


def _level_sections(experiment: Experiment, set_name: str, system: str) -> Iterator[Section]:
    title = set_name if system == "levels" else f"{set_name}, {display_name(system)}"
    rows = tables.levels(experiment, set_name, system)
    yield Section(f"{title}, by edit level", "Gold and oracle use the references.", rows)
    first_seed = experiment.analyses[set_name][system][0]
    by_level = [score for score in first_seed.scores if isinstance(score, EditScore)]
    if by_level:
        yield Section(f"{title}: precision and recall", "The first seed.", picture=plots.precision_and_recall(by_level))
        note = f"The first seed; the gold's own types, if seen over {tables.COMMON_TYPE} times."
        yield Section(f"{title}: recall by error type", note, tables.recall_by_type(by_level))


def _checkpoint_section(experiment: Experiment) -> Section:
    note = "The checkpoint that each score comes from."
    if any(run not in experiment.manifest.checkpoints for run in experiment.trained_runs):
        missing = (
            "lacks `checkpoint` rows, which older recipes didn't write. The scores are complete, but the chosen "
            "updates and the switch between a loss's stages are not shown."
        )
        logger.warning(f"warning: {experiment.folder / MANIFEST} {missing}")
        note += f" {MANIFEST} {missing.replace('`', '')}"
    return Section("Chosen checkpoints", note, tables.checkpoints(experiment))


def _sections(experiment: Experiment) -> Iterator[Section]:
    for set_name in experiment.scorers:
        yield _score_section(experiment, set_name)
    note = "Records with a cognate in training. What a pretrained or given model saw earlier is not checked."
    yield Section("Leakage", note, tables.leakage(experiment))
    for set_name, by_system in experiment.analyses.items():
        for system in by_system:
            yield from _level_sections(experiment, set_name, system)
    note = "By the first two-stage model."
    yield Section("Do MLD and MinL pick the same reference?", note, tables.selections(experiment))
    yield _checkpoint_section(experiment)
    note = (
        "The average and the minimum over a source's references, with label smoothing; for CAT and MLD, the loss over "
        "their pairs. A line for each seed. A ring marks the chosen checkpoint, and a dashed line the switch to MinL."
    )
    yield Section("Loss", note, picture=plots.losses(experiment))
    yield Section("Edit rates", "Of each corpus's pairs.", picture=plots.edit_rates(experiment))
    for set_name in experiment.scorers:
        note = "The first seed, where outputs differ."
        yield Section(f"{set_name}: examples", note, examples=examples(experiment, set_name))


def _escape_markdown(text: str) -> str:
    return html.escape(text, quote=False).translate(_MARKDOWN_ESCAPES)


def _markdown_table(rows: tables.Rows) -> str:
    headings = [_escape_markdown(heading) for heading in rows[0]]
    cells = [[_escape_markdown(cell) for cell in row.values()] for row in rows]
    return tabulate(cells, headers=headings, tablefmt="github", disable_numparse=True)


class Report:
    """`chapters` has each experiment's title and sections."""

    def __init__(self, experiments: Sequence[Experiment]) -> None:
        self.chapters = [
            (experiment.manifest.title, [section for section in _sections(experiment) if not section.is_empty])
            for experiment in experiments
        ]

    def html(self) -> str:
        """The whole report, as one self-contained page."""
        return render("page.html", chapters=self.chapters)

    def markdown(self) -> str:
        """The tables alone."""
        blocks = []
        for title, sections in self.chapters:
            blocks.append(f"# {_escape_markdown(title)}")
            for section in sections:
                if section.rows:
                    blocks.append(f"## {_escape_markdown(section.title)}")
                    blocks.append(_escape_markdown(section.note))
                    blocks.append(_markdown_table(section.rows))
        return "\n\n".join(blocks) + "\n"
