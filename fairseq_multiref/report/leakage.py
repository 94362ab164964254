"""What a recipe's checks for leakage found. The recipes run this module to print it as they go."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Leakage:
    """Of a set's `records`, `leaked` have a cognate in the corpus that the data-bin `training` was made from."""

    training: str
    set_name: str
    records: int
    leaked: int

    @property
    def share(self) -> float:
        return self.leaked / self.records


def read_check(folder: Path, training: str, set_names: Sequence[str]) -> list[Leakage]:
    """Reads the table that `multiref leakage --json` printed in a step's folder."""
    _training_row, *rows = json.loads((folder / "output").read_bytes())
    return [
        Leakage(training, name, row["sources_before"], row["leaked"]) for name, row in zip(set_names, rows, strict=True)
    ]


def main(folder: str, training: str, *set_names: str) -> None:
    for found in read_check(Path(folder), training, set_names):
        line = f"{found.leaked:,} of {found.records:,} records of {found.set_name} ({found.share:.1%})"
        line += f" have a cognate in the training data `{training}`"
        if found.leaked:
            print(f"warning: leakage: {line}; see {Path(folder, 'lists')}")
        else:
            print(f"leakage: {line}")


if __name__ == "__main__":
    main(*sys.argv[1:])
