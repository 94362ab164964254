"""Test references that training holds, as a source or as a reference. They are reported, and nothing is removed.

Two texts count as equal if they have the same `compared_form`: the same tokens, as BLEU sees them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .cleaning import merge
from .compared_forms import FormFilter, compared_form
from .matching import Role
from .progress import progress
from .records import Record


class SeenReference(NamedTuple):
    """The `reference` of the record `test`, in the held-out set at `set_index`, which the record `train` holds."""

    set_index: int
    test: Record
    reference: str
    train: Record
    found_as: Role


def holding_references(train: Sequence[Record], sets: Sequence[Sequence[Record]], chinese: bool) -> list[Record]:
    """The training records that hold any reference of the held-out `sets`."""
    references = [text for records in sets for record in records for text in record.targets]
    if not references:
        return []
    wanted = FormFilter(references, chinese)
    holders = []
    for record in progress(train, "references"):
        if wanted.find(record.source) is not None or any(wanted.find(text) is not None for text in record.targets):
            holders.append(record)
    return holders


def seen_references(train: Sequence[Record], sets: Sequence[Sequence[Record]], chinese: bool) -> list[SeenReference]:
    """The distinct references of the held-out `sets` that training holds, each with the first record that does."""
    first_holders: dict[str, tuple[Record, Role]] = {}
    for record in train:
        first_holders.setdefault(compared_form(record.source, chinese), (record, "source"))
        for target in record.targets:
            first_holders.setdefault(compared_form(target, chinese), (record, "reference"))

    seen = []
    for set_index, records in enumerate(sets):
        for test in merge(records):
            for reference in dict.fromkeys(test.targets):
                holder = first_holders.get(compared_form(reference, chinese))
                if holder is not None:
                    seen.append(SeenReference(set_index, test, reference, *holder))
    return seen
