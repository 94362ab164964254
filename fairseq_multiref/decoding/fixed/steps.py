"""The paths of a search with fixed spans."""

from dataclasses import dataclass, field

from ...network.tree.growing import NO_NODE
from .constraint import Progress

TokenScores = dict[int, float]  # the log-probabilities of some of the tokens that could come next


@dataclass(slots=True)
class Step:
    """The last token of a path. Following `parent` gives the others, back to the decoder's start token."""

    parent: Step | None
    token: int
    total: float  # the path's log-probability, less its penalties
    regret: float  # of the whole path
    progress: Progress
    position: int  # how many of the source's tokens the path has covered
    length: int  # of the path, without the start token
    is_copy: bool = True  # whether the token is the source's next one
    node: int = NO_NODE  # in the search's tree, once the model has been run on the token
    next_scores: TokenScores = field(default_factory=dict)  # what the model gave there

    def path(self) -> list[Step]:
        """All steps from the start token to this one."""
        steps = [self]
        while steps[-1].parent is not None:
            steps.append(steps[-1].parent)
        return steps[::-1]
