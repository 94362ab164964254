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
    """One hypothesis of an edit level. `tokens` is its length, and `score` their mean log-probability in nats."""

    level: int
    text: str
    score: float
    tokens: int


class Proposals(NamedTuple):
    """A source and the hypotheses of all its edit levels. `candidates` go level by level, each level's best first."""

    source: str
    candidates: Sequence[Candidate]

    @property
    def leaders(self) -> list[Candidate]:
        """Each level's best candidate, in order of level."""
        leaders: dict[int, Candidate] = {}
        for candidate in self.candidates:
            leaders.setdefault(candidate.level, candidate)
        return [leaders[level] for level in sorted(leaders)]

    def to_json(self, key: int, levels: Levels) -> str:
        """A line of the file that `--candidates` writes. `key` is the sentence's id."""
        candidates = [candidate._asdict() for candidate in self.candidates]
        row = {"id": key, "source": self.source, "candidates": candidates, "levels": asdict(levels)}
        return json.dumps(row, ensure_ascii=False)


def _from_json(line: str) -> tuple[int, Proposals, Levels]:
    """The inverse of `Proposals.to_json`."""
    row = json.loads(line)
    candidates = [
        Candidate(int(fields["level"]), str(fields["text"]), float(fields["score"]), int(fields["tokens"]))
        for fields in row["candidates"]
    ]
    return int(row["id"]), Proposals(str(row["source"]), candidates), Levels.from_state(row["levels"])


def read_proposals(path: str | Path) -> tuple[list[Proposals], Levels]:
    """Reads a file that `--candidates` wrote: each sentence's proposals in order of id, and the model's levels."""
    by_id: dict[int, Proposals] = {}
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            key, proposals, levels = _from_json(line)
        except ValueError, KeyError, TypeError:
            raise InputError(f"{path}:{number}: not a whole line of a file that --candidates wrote") from None
        if key in by_id or [leader.level for leader in proposals.leaders] != list(levels.numbers):
            raise InputError(f"{path}:{number}: sentence {key} is there twice, or lacks a level")
        by_id[key] = proposals
    for key in range(max(1, len(by_id))):  # an empty file lacks id 0
        if key not in by_id:
            raise InputError(f"{path}: no line with id {key}; was the sentence skipped, or the run cut short?")
    return [by_id[key] for key in sorted(by_id)], levels
