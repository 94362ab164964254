"""The interface of a metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from ..corpus import Record
from ..errors import InputError
from .scores import Counts, Score
from .settings import Settings

# What a metric calls for a sentence that is past its limits, with the sentence's index and the cause.
# It may raise. If it returns, the sentence counts as unchanged.
Refuse = Callable[[int, str], None]


def refusal(places: Sequence[str]) -> Refuse:
    """A `Refuse` that raises InputError. `places` name the sentences in its message, such as "hyp.txt:12"."""

    def refuse(index: int, cause: str) -> None:
        raise InputError(f"{places[index]}: {cause}")

    return refuse


class Metric(ABC):
    """Scores hypotheses against one gold set, without checking that they belong to it. `Scorer` does the checks."""

    main = "f"  # the key of `Score.main` in `Score.values`
    token_separator = " "  # what joins tokens into text
    false_edits_have_types = False

    def __init__(self, gold: Sequence[Record], settings: Settings) -> None:
        self.gold = gold
        self.settings = settings
        # The sources with the spaces between tokens that a hypothesis should have too.
        self.spaced_sources = [record.source for record in gold]

    @property
    def source_tokens(self) -> list[list[str]]:
        """Each source, as the tokens that the metric counts."""
        return [source.split() for source in self.spaced_sources]

    @abstractmethod
    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> Score:
        """Scores one hypothesis for each gold sentence, in the gold's order."""

    def from_sums(self, sums: Sequence[float]) -> float:
        """The unrounded `Score.main` of some sentences, from the sum of their rows of `Score.statistics`."""
        return Counts._make(sums).ratios(self.settings.beta).f
