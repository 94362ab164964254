"""The losses that `fairseq-train --log-format json` printed."""

import json
import re
from pathlib import Path
from typing import Literal

from ..files import read_lines

Split = Literal["train", "valid"]

_RECORD = re.compile(r"\| (train|valid) \| (\{.*\})$")


class TrainingLog:
    """A model that was trained elsewhere has no file at `path`, and so an empty log."""

    def __init__(self, path: Path) -> None:
        # By split and number of updates. If a resumed run repeats an update, its later record counts.
        self._records: dict[str, dict[int, dict[str, str]]] = {"train": {}, "valid": {}}
        lines = read_lines(path, "utf-8") if path.exists() else []
        for line in lines:
            if match := _RECORD.search(line):
                split = match[1]
                record = {key.removeprefix(f"{split}_"): value for key, value in json.loads(match[2]).items()}
                self._records[split][int(record["num_updates"])] = record

    @property
    def last_update(self) -> int | None:
        """None if the log is empty."""
        return max(self._records["train"], default=None)

    def curve(self, split: Split, loss: Literal["avg_loss", "min_loss"]) -> dict[int, float]:
        """The loss by number of updates, in order. fairseq's own criteria log only `loss`, which is their average."""
        records = self._records[split]
        key: str = loss
        if loss == "avg_loss" and not any(loss in record for record in records.values()):
            key = "loss"
        return {updates: float(records[updates][key]) for updates in sorted(records) if key in records[updates]}
