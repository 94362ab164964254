"""Tables for the terminal."""

from collections.abc import Mapping, Sequence

from tabulate import tabulate


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Prints rows whose keys are the columns' titles. The first column names the row, and the others are figures."""
    alignments = ["left"] + ["right"] * (len(rows[0]) - 1)
    print(tabulate(rows, headers="keys", disable_numparse=True, colalign=alignments))
