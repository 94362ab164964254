"""FCGEC's operations, from which its references are built."""

import itertools
import json
import math
import re
from typing import Any

MOST_ALTERNATIVES = 1000
_REPLACED = re.compile(r"MOD_(\d+)")


def _switched(sentence: str, order: list[int]) -> list[str]:
    """An order may stop short of the sentence's end, which then stays."""
    if sorted(order) != list(range(len(order))) or len(order) > len(sentence):
        raise ValueError("Switch is not an order of the sentence's positions")
    return [sentence[at] for at in order] + list(sentence[len(order) :])


def _apply(sentence: str, operations: dict[str, Any]) -> list[str]:
    """One sentence for each choice among the labels' alternatives."""
    if unknown := operations.keys() - {"Switch", "Delete", "Insert", "Modify"}:
        raise ValueError(f"unknown operation {min(unknown)!r}")
    characters = _switched(sentence, operations.get("Switch", []))
    gone = list(operations.get("Delete", []))
    added: list[tuple[int, list[str]]] = []  # the position that a label goes in front of, and its alternatives
    for kind in ("Insert", "Modify"):
        for item in operations.get(kind, []):
            at, label = item["pos"], item["label"]
            # The tag tells how much a Modify replaces. One that is tagged as an insertion is one.
            replaced = _REPLACED.search(item["tag"]) if kind == "Modify" else None
            gone += range(at, at + min(int(replaced[1]), len(sentence) + 1)) if replaced else []
            added.append((at if replaced else at + 1, [label] if isinstance(label, str) else label))
    if not all(0 <= at < len(sentence) for at in gone) or not all(0 <= at <= len(sentence) for at, _ in added):
        raise ValueError("a position is outside the sentence")
    if not 0 < math.prod(len(labels) for _, labels in added) <= MOST_ALTERNATIVES:
        raise ValueError(f"the labels must give 1 to {MOST_ALTERNATIVES:,} alternatives")
    for at in gone:
        characters[at] = ""
    sentences = []
    for choice in itertools.product(*(labels for _, labels in added)):
        fronts = [""] * (len(sentence) + 1)
        for (at, _), label in zip(added, choice, strict=True):
            fronts[at] += label
        sentences.append("".join(itertools.chain(*zip(fronts, [*characters, ""], strict=True))))
    return sentences


def corrections(sentence: str, operation: Any) -> list[str]:
    """`operation` lists each reference's operations, usually as a JSON string. Raises ValueError if it is malformed."""
    try:
        references = json.loads(operation) if isinstance(operation, str) else operation
        return [text for operations in references for text in _apply(sentence, operations)] or [sentence]
    except (AttributeError, KeyError, TypeError, json.JSONDecodeError):
        raise ValueError("the operation is not in FCGEC's form") from None
