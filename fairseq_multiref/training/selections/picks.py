"""The two strategies' choices among a source's references."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass
class Pick:
    """`mld` and `minl` are positions in `references`, and `losses` are the references' own, in nats."""

    id: str
    source: str
    references: list[str]
    losses: list[float]
    mld: int
    minl: int


def overlap(picks: Sequence[Pick]) -> dict[str, Any]:
    """`by_chance` is the overlap that a random choice would have."""
    same = sum(pick.mld == pick.minl for pick in picks)
    return {
        "sources": len(picks),
        "same": same,
        "different": len(picks) - same,
        "overlap": round(same / len(picks), 4),
        "by_chance": round(sum(1 / len(pick.references) for pick in picks) / len(picks), 4),
    }
