"""Tables for the terminal."""

from collections.abc import Mapping, Sequence

from tabulate import tabulate


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """The first column names the row; the others are figures, already formatted."""
    print(tabulate(rows, headers="keys", disable_numparse=True, colalign=["left"] + ["right"] * (len(rows[0]) - 1)))
