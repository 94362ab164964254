"""FCGEC's operations, from which its references are built.

One reference is an object with any of these keys. Positions count characters from 0, in the order after the Switch.

    "Switch": the sentence's positions in their new order
    "Delete": positions
    "Insert": [{"pos": 3, "tag": "INS_1", "label": "的"}], which puts the label after position 3
    "Modify": [{"pos": 3, "tag": "MOD_2", "label": "的"}], which puts it in place of 2 characters from position 3

A label may be a list of alternatives.
"""

import itertools
import json
import math
import re
from typing import Any

from ...text.edits import Edit, apply_edits

MAX_ALTERNATIVES = 1000
_REPLACED_COUNT = re.compile(r"MOD_(\d+)")


def _switched(sentence: str, order: list[int]) -> list[str]:
    """The characters in this order. It may stop short of the sentence's end, which then stays as it is."""
    if sorted(order) != list(range(len(order))) or len(order) > len(sentence):
        raise ValueError("Switch is not an order of the sentence's positions")
    return [sentence[position] for position in order] + list(sentence[len(order) :])


def _references(sentence: str, operations: dict[str, Any]) -> list[str]:
    """The sentence after one reference's operations, once for each choice among the labels' alternatives."""
    unknown = operations.keys() - {"Switch", "Delete", "Insert", "Modify"}
    if unknown:
        raise ValueError(f"unknown operation {min(unknown)!r}")
    characters = _switched(sentence, operations.get("Switch", []))
    deleted = list(operations.get("Delete", []))
    inserted_before: list[int] = []
    alternatives: list[list[str]] = []
    for kind in ("Insert", "Modify"):
        for item in operations.get(kind, []):
            position, label = item["pos"], item["label"]
            replaced = _REPLACED_COUNT.search(item["tag"]) if kind == "Modify" else None
            if replaced:
                deleted += range(position, position + min(int(replaced[1]), len(sentence) + 1))
                inserted_before.append(position)
            else:  # an Insert, or a Modify that is tagged as one
                inserted_before.append(position + 1)
            alternatives.append([label] if isinstance(label, str) else label)

    deletions_fit = all(0 <= position < len(sentence) for position in deleted)
    insertions_fit = all(0 <= position <= len(sentence) for position in inserted_before)
    if not (deletions_fit and insertions_fit):
        raise ValueError("a position is outside the sentence")
    if not 0 < math.prod(map(len, alternatives)) <= MAX_ALTERNATIVES:
        raise ValueError(f"the labels must give 1 to {MAX_ALTERNATIVES:,} alternatives")

    for position in deleted:
        characters[position] = ""
    kept = "".join(characters)
    offsets = [0, *itertools.accumulate(map(len, characters))]  # of each position, in what is kept
    references = []
    for labels in itertools.product(*alternatives):
        insertions = sorted(zip(inserted_before, labels, strict=True), key=lambda insertion: insertion[0])
        edits = [Edit(offsets[position], offsets[position], label) for position, label in insertions]
        references.append(apply_edits(kept, edits))
    return references


def corrections(sentence: str, operation: Any) -> list[str]:
    """The references of a sentence, or the sentence itself if it is correct.

    `operation` is the field of that name: a list with each reference's operations, usually as a JSON string.
    Raises ValueError if it is malformed.
    """
    references = []
    try:
        for operations in json.loads(operation) if isinstance(operation, str) else operation:
            references += _references(sentence, operations)
    except AttributeError, KeyError, TypeError, json.JSONDecodeError:
        raise ValueError("the operation is not in FCGEC's form") from None
    return references or [sentence]
