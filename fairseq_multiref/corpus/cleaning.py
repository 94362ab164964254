"""Applying cleaning rules in order, with an account of all that each one removed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import is_not

from ..errors import InputError
from ..text.language import is_chinese
from ..text.simplifying import to_mainland
from .progress import progress
from .records import Record
from .rules import EARLY_RULES, MARKERS, RULES, Rule, exclusion, length_limit, rate_limit
from .sentences import split_record

LANG8 = "lang8"
MERGE = "merge"
SENTENCES = "sentences"
LANG8_RULES = [*RULES, MERGE]
OTHER_RULES = [*EARLY_RULES, SENTENCES]
NAMES = [LANG8, *LANG8_RULES, *OTHER_RULES]


@dataclass
class Step:
    """What one rule did.

    `sources` and `references` count what it removed, and are negative if it added some by splitting records.
    `removed` holds whole records, and records with only the references that they lost.
    """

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


def _split(records: Sequence[Record], step: Step) -> list[Record]:
    results = []
    for record in progress(records, step.rule):
        parts = split_record(record)
        step.rewritten += len(parts) > 1
        step.references -= (len(parts) - 1) * len(record.references)
        results += parts
    return results


def clean(
    records: list[Record],
    names: Collection[str],
    excluded: Collection[str] = (),
    max_length: int | None = None,
    max_edit_rate: float | None = None,
) -> tuple[list[Record], list[Step]]:
    """Applies the rules `names`, given in any order. Returns the records that are left, and a step for each rule."""
    chinese = is_chinese(record.source for record in records)
    if LANG8 in names:
        names = [*names, *LANG8_RULES]
    rules = {name: rule for name, rule in EARLY_RULES.items() if name in names}
    early_count = len(rules)
    if excluded:
        rules["exclude"] = exclusion(map(to_mainland, excluded) if "simplify-all" in names else excluded)
    rules |= {name: rule for name, rule in RULES.items() if name in names}
    if max_length:
        rules["max-length"] = length_limit(max_length, chinese)
    if max_edit_rate is not None:
        rules["max-edit-rate"] = rate_limit(max_edit_rate, chinese)
    if not chinese and (harmful := [name for name, rule in rules.items() if rule.chinese]):
        raise InputError(f"the cleaning rule {harmful[0]!r} is for Chinese, and this corpus is not Chinese")

    order = list(rules)
    if SENTENCES in names:
        order.insert(early_count, SENTENCES)  # later rules then remove a sentence, and not its neighbours
    if SENTENCES in names or any(rule.reads_references for rule in rules.values()):
        rules["markers"] = MARKERS
        order.insert(0, "markers")
    if MERGE in names:
        order.append(MERGE)

    steps = [Step(name) for name in order]
    for step in steps:
        if step.rule == SENTENCES:
            left = _split(records, step)
        elif step.rule == MERGE:
            left = merge(records, step.removed)
        else:
            left = _apply(rules[step.rule], records, step)
        step.sources = len(records) - len(left)
        step.references += count_references(step.removed)
        records = left
    if not records:
        last = next(step for step in reversed(steps) if step.sources)
        raise InputError(f"cleaning leaves nothing: the rule {last.rule!r} removes the last {last.sources:,} sources")
    return records, steps


def removed_lines(steps: Iterable[Step]) -> Iterator[str]:
    """JSON Lines, which can be read as a corpus again."""
    return (record.to_json(rule=step.rule) for step in steps for record in step.removed)
