"""The tables of `multiref score --html`. Systems go by their index, and system 0 is the baseline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlencode

from ..scoring import Counts, GleuScore, Score
from ..scoring.metric import Metric
from ..scoring.significance import bootstrap
from .figures import heading, percent, table_row
from .verdicts import OUTCOMES, ComparedEdit, Outcome, select


class Cell(NamedTuple):
    """`link` sets the page's filter. `change` is a difference of scores, which is drawn in colour."""

    text: str
    link: str = ""
    change: float = 0.0


@dataclass
class Table:
    """`groups` are headings above the headings, each with the number of columns that it spans."""

    headings: list[str]
    rows: list[list[Cell]]
    groups: list[tuple[str, int]] = field(default_factory=list)


def _count(count: int, **filters: object) -> Cell:
    """A count, which links to the things that it counts."""
    return Cell(f"{count:,}", "#" + urlencode(filters) if count else "")


def _change(difference: float) -> Cell:
    difference = round(100 * difference, 2)
    return Cell(f"{difference:+.2f}" if difference else "0.00", change=difference)


def score_table(metric: Metric, names: Sequence[str], scores: Sequence[Score]) -> Table:
    """The table that the command prints, with links on the counts of edits."""
    tests = [test._asdict() for test in bootstrap(metric, scores)] if len(scores) > 1 else [{}]
    rows = []
    for system, (name, score, test) in enumerate(zip(names, scores, tests, strict=True)):
        texts = table_row({"system": name, **score.values, **test}, metric.settings.beta)
        row = {title: Cell(text) for title, text in texts.items()}
        for title, outcome in (("TP", "right"), ("FP", "false"), ("FN", "missed")):
            if title in row:
                row[title] = _count(int(row[title].text), outcome=outcome, system=system)
        rows.append(row)
    return Table(list(rows[0]), [list(row.values()) for row in rows])


def _pairs(systems: int) -> list[tuple[int, int]]:
    """The first system with each of the others, both ways round."""
    return [pair for other in range(1, systems) for pair in ((0, other), (other, 0))]


def gleu_differences(names: Sequence[str], scores: Sequence[GleuScore]) -> Table:
    """On how many sentences one system scores above another."""
    rows = []
    for system, unlike in _pairs(len(names)):
        gleus = zip(scores[system].by_sentence, scores[unlike].by_sentence, strict=True)
        wins = len([own for own, other in gleus if own > other])
        rows.append([Cell(f"{names[system]} scores above {names[unlike]}"), _count(wins, system=system, unlike=unlike)])
    return Table(["where", "sentences"], rows)


def edit_differences(names: Sequence[str], edits: Sequence[ComparedEdit]) -> Table:
    """How many edits are right, missed or false in one system but not in another."""
    rows = []
    for system, unlike in _pairs(len(names)):
        row = [Cell(f"in {names[system]}, but not in {names[unlike]}")]
        for outcome in OUTCOMES:
            count = len(select(edits, outcome, system, unlike))
            row.append(_count(count, outcome=outcome, system=system, unlike=unlike))
        rows.append(row)
    return Table(["edits that are", *OUTCOMES], rows)


class TypeTable:
    """Builds the table by error type: each system's counts and score, then how each differs from the first."""

    def __init__(self, metric: Metric, names: Sequence[str], edits: Sequence[ComparedEdit]) -> None:
        self.metric, self.names, self.edits = metric, names, edits
        self.systems = range(len(names))
        self.outcomes: Sequence[Outcome] = OUTCOMES if metric.false_edits_have_types else ("right", "missed")
        self.counts = [{outcome: self._tally(outcome, system) for outcome in OUTCOMES} for system in self.systems]
        self.gained = {system: self._tally("right", system, unlike=0) for system in self.systems[1:]}
        self.lost = {system: self._tally("right", 0, unlike=system) for system in self.systems[1:]}

    def _tally(self, outcome: Outcome, system: int, unlike: int | None = None) -> Counter[str]:
        return Counter(verdict.type for verdict in select(self.edits, outcome, system, unlike))

    def _type_counts(self, system: int, edit_type: str) -> Counts:
        own = self.counts[system]
        return Counts(tp=own["right"][edit_type], fp=own["false"][edit_type], fn=own["missed"][edit_type])

    def types(self) -> list[str]:
        """The error types, with those that the references have most often first."""
        in_references: Counter[str] = Counter()
        for own in self.counts:
            in_references.update(own["right"] + own["missed"])
        seen = {edit_type for own in self.counts for outcome in self.outcomes for edit_type in own[outcome]}
        return sorted(seen, key=lambda edit_type: (-in_references[edit_type], edit_type))

    def _score(self, counts: Counts) -> float | None:
        """F, or recall if false edits have no type. None if there is nothing to score."""
        ratios = counts.ratios(self.metric.settings.beta).rounded()
        if self.metric.false_edits_have_types:
            return ratios.f if any(counts) else None
        return ratios.recall if counts.tp or counts.fn else None

    def _row(self, edit_type: str) -> list[Cell]:
        row = [Cell(edit_type)]
        scores = [self._score(self._type_counts(system, edit_type)) for system in self.systems]
        for system, score in enumerate(scores):
            for outcome in self.outcomes:
                count = self.counts[system][outcome][edit_type]
                row.append(_count(count, outcome=outcome, system=system, type=edit_type))
            row.append(Cell("" if score is None else percent(score)))
        for system in self.systems[1:]:
            first, own = scores[0], scores[system]
            row += [
                _count(self.gained[system][edit_type], outcome="right", system=system, unlike=0, type=edit_type),
                _count(self.lost[system][edit_type], outcome="right", system=0, unlike=system, type=edit_type),
                Cell("") if first is None or own is None else _change(own - first),
            ]
        return row

    def table(self) -> Table:
        score = heading("f" if self.metric.false_edits_have_types else "recall", self.metric.settings.beta)
        headings, groups = ["type"], [("", 1)]
        for name in self.names:
            headings += [*self.outcomes, score]
            groups.append((name, len(self.outcomes) + 1))
        for name in self.names[1:]:
            headings += ["gained", "lost", f"Δ{score}"]
            groups.append(("difference" if len(self.names) == 2 else f"Δ {name}", 3))
        return Table(headings, [self._row(edit_type) for edit_type in self.types()], groups)
