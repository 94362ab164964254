"""What a recipe's checks for leakage found. The recipes run this module to print it as they go."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError


@dataclass(frozen=True)
class Leakage:
    """Of a set's `records`, `leaked` have a cognate (a near copy) in the training corpus of `data_bin`."""

    data_bin: str
    set_name: str
    records: int
    leaked: int

    @property
    def share(self) -> float:
        return self.leaked / self.records


def read_check(folder: Path, data_bin: str, set_names: Sequence[str]) -> list[Leakage]:
    """Reads what `multiref leakage --json` printed in a step's folder: the training corpus's row, then each set's."""
    try:
        _training_row, *rows = json.loads((folder / "output").read_bytes())
        return [
            Leakage(data_bin, name, row["sources_before"], row["leaked"])
            for name, row in zip(set_names, rows, strict=True)
        ]
    except ValueError, KeyError, TypeError:
        raise InputError(
            f"{folder / 'output'}: not the result of checking {', '.join(set_names)} for leakage"
        ) from None


def main(folder: str, data_bin: str, *set_names: str) -> None:
    """Prints a line for each set, as a warning if it has leaked."""
    for found in read_check(Path(folder), data_bin, set_names):
        line = f"{found.leaked:,} of {found.records:,} records of {found.set_name} ({found.share:.1%})"
        line += f" have a cognate in the training data `{data_bin}`"
        if found.leaked:
            print(f"warning: leakage: {line}; see {Path(folder, 'lists')}")
        else:
            print(f"leakage: {line}")


if __name__ == "__main__":
    main(*sys.argv[1:])
