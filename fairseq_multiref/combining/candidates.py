"""What the edit levels propose for a sentence, and the file that `--candidates` writes."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from ..corpus.levels import Levels
from ..errors import InputError
from ..files import read_lines


class Candidate(NamedTuple):
    """`score` is the mean log-probability of its `tokens`, in nats."""

    level: int
    text: str
    score: float
    tokens: int


class Proposals(NamedTuple):
    """`candidates` go level by level, each level's best first."""

    source: str
    candidates: Sequence[Candidate]

    @property
    def leaders(self) -> list[Candidate]:
        """Each level's best."""
        return sorted({candidate.level: candidate for candidate in reversed(self.candidates)}.values())

    def to_json(self, key: int, levels: Levels) -> str:
        candidates = [candidate._asdict() for candidate in self.candidates]
        row = {"id": key, "source": self.source, "candidates": candidates, "levels": asdict(levels)}
        return json.dumps(row, ensure_ascii=False)


def read_proposals(path: str | Path) -> tuple[list[Proposals], Levels]:
    """In order of id."""
    found: dict[int, Proposals] = {}
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            key, levels = int(row["id"]), Levels.from_state(row["levels"])
            candidates = [
                Candidate(int(one["level"]), str(one["text"]), float(one["score"]), int(one["tokens"]))
                for one in row["candidates"]
            ]
            proposals = Proposals(str(row["source"]), candidates)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}:{number}: not a whole line of a file that --candidates wrote") from None
        if key in found or [leader.level for leader in proposals.leaders] != list(levels.numbers):
            raise InputError(f"{path}:{number}: sentence {key} is there twice, or lacks a level")
        found[key] = proposals
    if missing := [key for key in range(max(1, len(found))) if key not in found]:
        raise InputError(f"{path}: no line with id {missing[0]}; was the sentence skipped, or the run cut short?")
    return [found[key] for key in sorted(found)], levels
