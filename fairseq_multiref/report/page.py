"""The report as one HTML page, and its tables as Markdown."""

import base64
import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import jinja2
from tabulate import tabulate

from . import plots, tables
from .examples import Diff, examples
from .runs import Part


@dataclass
class Section:
    title: str
    note: str
    rows: tables.Rows = field(default_factory=list)
    picture: bytes = b""
    examples: list[dict[str, Diff]] = field(default_factory=list)


def _level_sections(part: Part, name: str, system: str) -> Iterator[Section]:
    title = name if system == "levels" else f"{name}, {tables.NAMES.get(system, system)}"
    analysis = part.analyses[name][system][0]
    yield Section(f"{title}, by edit level", "Gold and oracle use the references.", tables.levels(part, name, system))
    if "f" in analysis.scores[0].values:
        yield Section(f"{title}: precision and recall", "The first seed.", picture=plots.precision_and_recall(analysis))
        note = f"The first seed; the gold's own types, if seen over {tables.COMMON_TYPE} times."
        yield Section(f"{title}: recall by error type", note, tables.recall_by_type(analysis))


def _sections(part: Part) -> Iterator[Section]:
    baseline = next(iter(part.seeds))
    for name, scorer in part.scorers.items():
        test = f"p is a paired bootstrap over sentences against {tables.NAMES.get(baseline, baseline)}"
        note = f"Mean and deviation over seeds; {test}. {scorer.signature.replace('|', ', ')}"
        for found in part.leakage:
            if found.set_name == name and found.leaked:
                note += f". Leakage: {found.share:.1%} of the records have a cognate in {found.training}"
        yield Section(name, note, tables.systems(part, name))
    note = "Records with a cognate in training. What a pretrained or given model saw earlier is not checked."
    yield Section("Leakage", note, tables.leakage(part))
    for name, by_system in part.analyses.items():
        for system in by_system:
            yield from _level_sections(part, name, system)
    yield Section("Do MLD and MinL pick the same reference?", "By the first two-stage model.", tables.overlap(part))
    yield Section("Chosen checkpoints", "The checkpoint that each score comes from.", tables.checkpoints(part))
    note = (
        "The average and the minimum over a source's references, with label smoothing; for CAT and MLD, the loss over "
        "their pairs. A line for each seed. A ring marks the chosen checkpoint, and a dashed line the switch to MinL."
    )
    yield Section("Loss", note, picture=plots.losses(part))
    yield Section("Edit rates", "Of each corpus's pairs.", picture=plots.edit_rates(part))
    for name in part.scorers:
        yield Section(f"{name}: examples", "The first seed, where outputs differ.", examples=examples(part, name))


class Report:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = [
            (part.title, [one for one in _sections(part) if one.rows or one.picture or one.examples]) for part in parts
        ]

    def html(self) -> str:
        environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
        environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
        return environment.get_template("page.html").render(parts=self.parts)

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return html.escape(text, quote=False).translate({ord(mark): f"\\{mark}" for mark in "\\|[]*`"})

        blocks = []
        for title, sections in self.parts:
            blocks.append(f"# {escape(title)}")
            for section in (one for one in sections if one.rows):
                rows = [{escape(key): escape(cell) for key, cell in row.items()} for row in section.rows]
                table = tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)
                blocks += [f"## {escape(section.title)}", escape(section.note), table]
        return "\n\n".join(blocks) + "\n"
