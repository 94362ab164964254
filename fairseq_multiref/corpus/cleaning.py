"""Applying cleaning rules in order, with an account of all that each one removed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..text.simplifying import to_mainland
from .progress import progress
from .records import Record
from .rules import EARLY_RULES, MARKERS, PAPER_RULES, Rule, exclusion, length_limit, rate_limit
from .sentences import split_record

LANG8 = "lang8"  # stands for all of LANG8_RULES
MERGE = "merge"
SENTENCES = "sentences"
LANG8_RULES = [*PAPER_RULES, MERGE]
OTHER_RULES = [*EARLY_RULES, SENTENCES]
RULE_NAMES = [LANG8, *LANG8_RULES, *OTHER_RULES]


@dataclass
class RuleEffect:
    """What one rule did.

    Attributes:
        rule: the rule's name.
        sources: how many sources it removed. This is negative if it added some by splitting records.
        references: likewise, of references.
        rewritten: the number of records whose text it changed.
        removed: the records that it removed. A record that only lost some references is here with just those.
    """

    rule: str
    sources: int = 0
    references: int = 0
    rewritten: int = 0
    removed: list[Record] = field(default_factory=list)


def count_references(records: Iterable[Record]) -> int:
    """The number of references in all the records, markers and repeats included."""
    return sum(len(record.references) for record in records)


def merge(records: Iterable[Record], repeats: list[Record] | None = None) -> list[Record]:
    """One record for each distinct source, with its distinct references in order and the id of its first record.

    If a list `repeats` is given, what merging leaves out is appended to it.
    """
    merged: dict[str, Record] = {}
    # The references so far, as an ordered set. Most sources occur once, and have no entry here.
    references_of: dict[str, dict[str, None]] = {}
    for record in records:
        if record.source not in merged:
            merged[record.source] = record
            if len(record.references) < 2 or len(set(record.references)) == len(record.references):
                continue
            references_of[record.source] = {}
        elif record.source not in references_of:
            references_of[record.source] = dict.fromkeys(merged[record.source].references)
        known = references_of[record.source]
        repeated = []
        for reference in record.references:
            if reference in known:
                repeated.append(reference)
            known[reference] = None
        if repeats is not None and (repeated or not record.references):
            repeats.append(Record(record.id, record.source, tuple(repeated)))
    for source, known in references_of.items():
        if tuple(known) != merged[source].references:
            merged[source] = replace(merged[source], references=tuple(known), m2=None)
    return list(merged.values())


def _note_lost_references(rule: Rule, record: Record, result: Record, step: RuleEffect) -> None:
    """Finds which references the rule removed, by trying it on each alone. It may also have rewritten the others."""
    lost = [text for text in record.references if rule.apply(replace(record, references=(text,))) is None]
    step.removed.append(Record(record.id, record.source, tuple(lost)))
    if result.source != record.source or not set(result.references) <= set(record.references):
        step.rewritten += 1


def _apply(rule: Rule, records: Sequence[Record], step: RuleEffect) -> list[Record]:
    """The records after one rule. What it did is written into `step`."""
    kept = []
    for record, result in zip(records, map(rule.apply, progress(records, step.rule)), strict=True):
        if result is record:
            kept.append(record)
        elif result is None:
            step.removed.append(record)
        else:
            kept.append(result)
            if len(result.references) == len(record.references):
                step.rewritten += 1
            else:
                _note_lost_references(rule, record, result, step)
    return kept


def _split(records: Sequence[Record], step: RuleEffect) -> list[Record]:
    """The records, cut into sentences. What that did is written into `step`."""
    results = []
    for record in progress(records, step.rule):
        parts = split_record(record)
        if len(parts) > 1:
            step.rewritten += 1
        step.references -= (len(parts) - 1) * len(record.references)
        results += parts
    return results


def _plan(
    names: Collection[str], excluded: Collection[str], max_length: int | None, max_rate: float | None, chinese: bool
) -> dict[str, Rule | None]:
    """The rules by name, in the order in which they apply. SENTENCES and MERGE, which regroup records, have no Rule."""
    plan: dict[str, Rule | None] = {name: rule for name, rule in EARLY_RULES.items() if name in names}
    if SENTENCES in names:
        plan[SENTENCES] = None  # later rules then remove a sentence, and not its neighbours
    if excluded:
        plan["exclude"] = exclusion(map(to_mainland, excluded) if "simplify-all" in names else excluded)
    plan |= {name: rule for name, rule in PAPER_RULES.items() if name in names}
    if max_length:
        plan["max-length"] = length_limit(max_length, chinese)
    if max_rate is not None:
        plan["max-edit-rate"] = rate_limit(max_rate, chinese)
    if MERGE in names:
        plan[MERGE] = None
    if SENTENCES in names or any(rule and rule.reads_references for rule in plan.values()):
        plan = {"markers": MARKERS, **plan}
    return plan


def clean(
    records: list[Record],
    names: Collection[str],
    excluded: Collection[str] = (),
    max_length: int | None = None,
    max_edit_rate: float | None = None,
    *,
    chinese: bool,
) -> tuple[list[Record], list[RuleEffect]]:
    """Cleans a corpus. Returns the records that are left, and a `RuleEffect` for each rule that was applied.

    Args:
        records: the corpus.
        names: some of RULE_NAMES. The order in which rules apply is fixed, whatever their order here.
        excluded: texts whose sentences must not stay among the sources.
        max_length: the most words, or characters for Chinese, that a source or a reference may have.
        max_edit_rate: the highest edit rate that a reference may have.
        chinese: whether the corpus is Chinese. If it isn't, the rules that are only for Chinese are refused.
    """
    if LANG8 in names:
        names = [*names, *LANG8_RULES]
    plan = _plan(names, excluded, max_length, max_edit_rate, chinese)
    for name, rule in plan.items():
        if rule and rule.chinese_only and not chinese:
            raise InputError(
                f"the cleaning rule {name!r} is for Chinese, and this corpus is not Chinese; "
                "if it is, give --language zh"
            )

    steps = []
    for name, rule in plan.items():
        step = RuleEffect(name)
        if rule:
            kept = _apply(rule, records, step)
        elif name == SENTENCES:
            kept = _split(records, step)
        else:
            kept = merge(records, step.removed)
        step.sources = len(records) - len(kept)
        step.references += count_references(step.removed)
        if step.sources and not kept:
            raise InputError(f"cleaning leaves nothing: the rule {name!r} removes the last {step.sources:,} sources")
        steps.append(step)
        records = kept
    return records, steps


def removed_lines(steps: Iterable[RuleEffect]) -> Iterator[str]:
    """What the steps removed, each record with its `rule`, as JSON Lines that can be read as a corpus again."""
    for step in steps:
        for record in step.removed:
            yield record.to_json(rule=step.rule)
