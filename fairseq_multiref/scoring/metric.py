"""What every metric takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..corpus import Record
from ..corpus.m2 import Block
from ..errors import InputError
from .settings import Settings

# Called with a sentence's index and the cause if it can't be scored. If it returns, the sentence counts as unchanged.
Refuse = Callable[[int, str], None]


def refusal(places: Sequence[str]) -> Refuse:
    def refuse(index: int, cause: str) -> None:
        raise InputError(f"{places[index]}: {cause}")

    return refuse


class Counts(NamedTuple):
    tp: int = 0
    fp: int = 0
    fn: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    def ratios(self, beta: float) -> tuple[float, float, float]:
        """Precision, recall and F, computed in the official order, since ties between references depend on it."""
        precision = self.tp / (self.tp + self.fp) if self.fp else 1.0
        recall = self.tp / (self.tp + self.fn) if self.fn else 1.0
        divisor = beta**2 * precision + recall
        return precision, recall, (1 + beta**2) * precision * recall / divisor if divisor else 0.0

    def values(self, beta: float) -> dict[str, float]:
        rounded = (round(ratio, 4) for ratio in self.ratios(beta))
        return self._asdict() | dict(zip(("precision", "recall", "f"), rounded, strict=True))


@dataclass
class Score:
    """`values` is tp, fp, fn, precision, recall and f, or gleu and its deviation; the scorer adds edit_rate.

    `statistics` has a row per sentence, whose sums give the score. `types` is the counts by edit type
    and `blocks` the edits themselves, for the metrics that extract them. MaxMatch has only the gold's types, so its
    `types` give recall alone.
    """

    values: dict[str, float]
    sentences: list[dict[str, Any]]
    statistics: Sequence[Sequence[float]]
    types: dict[str, Counts] = field(default_factory=dict)
    blocks: Sequence[Block] = ()
    signature: str = ""


class Metric(ABC):
    main = "f"  # the value that ranks systems

    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        self.gold, self.settings = gold, settings
        self.spaced_sources = [record.source for record in gold]  # as a hypothesis should be tokenized

    @abstractmethod
    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> Score: ...

    def from_sums(self, sums: Sequence[Any]) -> float:
        """The main value, from the sum of any rows of `Score.statistics`."""
        return Counts(*sums).ratios(self.settings.beta)[2]

    def _from_counts(self, chosen: Sequence[tuple[int | None, Counts]]) -> Score:
        """`chosen` is each sentence's reference and its counts."""
        rows = [counts for _, counts in chosen]
        sentences = [{"reference": reference, **counts._asdict()} for reference, counts in chosen]
        return Score(Counts(*map(sum, zip(*rows, strict=True))).values(self.settings.beta), sentences, rows)
