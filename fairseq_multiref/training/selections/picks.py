"""The two strategies' choices among a source's references."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Pick:
    """One source, with the reference that each strategy picks.

    Attributes:
        id: The id of the source's record.
        source: Its text.
        references: The texts to choose from.
        losses: Each reference's loss under the model, in nats.
        mld: The position in `references` of the one nearest to the source.
        minl: The position of the one with the smallest loss.
    """

    id: str
    source: str
    references: list[str]
    losses: list[float]
    mld: int
    minl: int


@dataclass(frozen=True)
class Overlap:
    """How often the strategies pick the same reference.

    Attributes:
        sources: The number of sources.
        same: The number where they agree.
        different: The number where they don't.
        overlap: The share where they agree.
        by_chance: The share where they would agree if one picked at random.
    """

    sources: int
    same: int
    different: int
    overlap: float
    by_chance: float


def overlap(picks: Sequence[Pick]) -> Overlap:
    """Counts the agreements among one or more picks."""
    same = sum(pick.mld == pick.minl for pick in picks)
    same_by_chance = sum(1 / len(pick.references) for pick in picks)
    return Overlap(
        sources=len(picks),
        same=same,
        different=len(picks) - same,
        overlap=round(same / len(picks), 4),
        by_chance=round(same_by_chance / len(picks), 4),
    )
