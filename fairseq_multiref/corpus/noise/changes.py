"""The former names of `unit_edits`, which benchmarks/noising.py still uses."""

from ...text.edits import Edit
from .unit_edits import KINDS, Units, error_kind, error_size, find_errors

__all__ = ["KINDS", "find_changes"]


class Change(Edit):
    def kind(self, clean: Units) -> str:
        return error_kind(self, clean)

    def size(self, clean: Units) -> int:
        return error_size(self, clean)


def find_changes(clean: Units, wrong: Units) -> list[Change]:
    return [Change(*edit) for edit in find_errors(clean, wrong)]
