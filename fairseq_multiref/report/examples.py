"""Corrections as diffs."""

import random
from collections.abc import Sequence
from difflib import SequenceMatcher

from ..text.distance import units
from .runs import Part
from .tables import NAMES

Diff = list[tuple[str, str]]  # pieces of text, each "kept", "deleted" or "inserted"

EXAMPLES = 5
_LONGEST = 200  # characters


def diff(source: str, text: str, chinese: bool) -> Diff:
    old, new, space = units(source, chinese), units(text, chinese), "" if chinese else " "
    pieces = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        changes = [("deleted", old[start:end]), ("inserted", new[new_start:new_end])]
        pieces += [("kept", old[start:end])] if tag == "equal" else changes
    return [(kind, space.join(some) + space) for kind, some in pieces if some]


def examples(part: Part, name: str) -> list[dict[str, Diff]]:
    """A seeded sample of the short sentences on which the systems, or the levels, disagree."""
    scorer = part.scorers[name]
    outputs: dict[str, Sequence[str]] = {NAMES.get(one, one): part.outputs[one, name][0].texts for one in part.seeds}
    for system, (analysis, *_) in part.analyses.get(name, {}).items():
        prefix = "" if system == "levels" else f"{NAMES.get(system, system)}, "
        outputs |= {f"{prefix}level {level}": texts for level, texts in enumerate(analysis.outputs, 1)}
    short = [at for at, source in enumerate(scorer.sources) if len(source) <= _LONGEST]
    pool = [at for at in short if len({texts[at] for texts in outputs.values()}) > 1] or short
    outputs["reference"] = [(record.targets or [record.source])[0] for record in scorer.metric.gold]
    return [
        {label: diff(scorer.sources[at], texts[at], scorer.chinese) for label, texts in outputs.items()}
        for at in sorted(random.Random(0).sample(pool, min(EXAMPLES, len(pool))))
    ]
