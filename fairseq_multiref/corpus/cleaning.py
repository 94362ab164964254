"""Applying cleaning rules in order, with an account of all that each one removed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import is_not

from ..errors import InputError
from .progress import progress
from .records import Record
from .rules import MARKERS, RULES, Rule, exclusion, length_limit, rate_limit
from .text import is_chinese

LANG8 = "lang8"
MERGE = "merge"
NAMES = [LANG8, *RULES, MERGE]


@dataclass
class Step:
    """What one rule did. `removed` holds whole records, and records with only the references that they lost."""

    rule: str
    sources: int = 0
    references: int = 0
    rewritten: int = 0
    removed: list[Record] = field(default_factory=list)


def count_references(records: Iterable[Record]) -> int:
    return sum(len(record.references) for record in records)


def merge(records: Iterable[Record], repeats: list[Record] | None = None) -> list[Record]:
    """One record for each source, with its distinct references in order. `repeats` receives what that leaves out."""
    merged: dict[str, Record] = {}
    joined: dict[str, dict[str, None]] = {}  # the references of each source that needs a new record
    for record in records:
        first = record.source not in merged
        if first:
            merged[record.source] = record
            if len(record.references) < 2 or len(set(record.references)) == len(record.references):
                continue
        if record.source not in joined:
            joined[record.source] = dict.fromkeys(() if first else merged[record.source].references)
        known, again = joined[record.source], []
        for text in record.references:
            again += [text] * (text in known)
            known[text] = None
        if repeats is not None and (again or not record.references):
            repeats.append(Record(record.id, record.source, tuple(again)))
    for source, known in joined.items():
        if tuple(known) != merged[source].references:
            merged[source] = replace(merged[source], references=tuple(known), m2=None)
    return list(merged.values())


def _apply(rule: Rule, records: Sequence[Record], step: Step) -> list[Record]:
    results = list(map(rule.apply, progress(records, step.rule)))
    for record, result in compress(zip(records, results, strict=True), map(is_not, records, results)):
        if result is None:
            step.removed.append(record)
        elif len(result.references) == len(record.references):
            step.rewritten += 1
        else:
            alone = {text: rule.apply(replace(record, references=(text,))) for text in record.references}
            lost = tuple(text for text in record.references if alone[text] is None)
            step.removed.append(Record(record.id, record.source, lost))
            step.rewritten += result.source != record.source or not set(result.references) <= alone.keys()
    return list(filter(None, results))


def clean(
    records: list[Record],
    names: Collection[str],
    excluded: Collection[str] = (),
    max_length: int | None = None,
    max_edit_rate: float | None = None,
) -> tuple[list[Record], list[Step]]:
    """`names` are among NAMES, in any order. Gives the records that are left, and a step for each rule."""
    chinese = is_chinese(record.source for record in records)
    rules = {"exclude": exclusion(excluded)} if excluded else {}
    rules |= {name: rule for name, rule in RULES.items() if name in names or LANG8 in names}
    rules |= {"max-length": length_limit(max_length, chinese)} if max_length else {}
    rules |= {"max-edit-rate": rate_limit(max_edit_rate, chinese)} if max_edit_rate is not None else {}
    if not chinese and (harmful := [name for name, rule in rules.items() if rule.chinese]):
        raise InputError(f"the cleaning rule {harmful[0]!r} is for Chinese, and this corpus is not Chinese")
    if any(rule.reads_references for rule in rules.values()):
        rules = {"markers": MARKERS} | rules
    steps = [Step(name) for name in [*rules, *[MERGE] * (MERGE in names or LANG8 in names)]]
    for step in steps:
        left = merge(records, step.removed) if step.rule == MERGE else _apply(rules[step.rule], records, step)
        step.sources, step.references = len(records) - len(left), count_references(step.removed)
        records = left
    if not records:
        last = next(step for step in reversed(steps) if step.sources)
        raise InputError(f"cleaning leaves nothing: the rule {last.rule!r} removes the last {last.sources:,} sources")
    return records, steps


def removed_lines(steps: Iterable[Step]) -> Iterator[str]:
    """JSON Lines, which can be read as a corpus again."""
    return (record.to_json(rule=step.rule) for step in steps for record in step.removed)
