"""The tables that `multiref combine` prints."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..scoring import Counts
from .systems import BETA, VotedSentence, count_matches, default_threshold, elect, equal_votes
from .voting import Change

if TYPE_CHECKING:  # scikit-learn is slow to import, and only learning needs it
    from .trust import Learnt, Trust

Row = dict[str, str]


def vote_table(
    names: Sequence[str], sentences: Sequence[VotedSentence], winners: Sequence[Sequence[Change]]
) -> list[Row]:
    """For each system: the edits that it proposed, those that won, and its outputs that were set aside."""
    rows = []
    for system, name in enumerate(names):
        proposed = won = derailed = 0
        for sentence, changes in zip(sentences, winners, strict=True):
            ballot = sentence.vote.ballots[system]
            proposed += len(ballot)
            won += sum(change in ballot for change in changes)
            if sentence.derailed[system]:
                derailed += 1
        rows.append({"system": name, "edits": f"{proposed:,}", "won": f"{won:,}", "outputs set aside": f"{derailed:,}"})
    return rows


def _score_row(name: str, counts: Counts) -> Row:
    precision, recall, f = (f"{100 * ratio:.2f}" for ratio in counts.ratios(BETA))
    return {"system": name, "P": precision, "R": recall, f"F{BETA:g}": f}


def dev_table(names: Sequence[str], sentences: Sequence[VotedSentence], learnt: Learnt, chinese: bool) -> list[Row]:
    """The dev scores of each system, of the default vote, and of the learnt one."""
    rows = []
    for system, name in enumerate(names):
        ballots = [sentence.vote.ballots[system] for sentence in sentences]
        rows.append(_score_row(name, count_matches(sentences, ballots)))
    default_winners = elect(sentences, equal_votes, default_threshold(chinese))
    rows.append(_score_row("default vote", count_matches(sentences, default_winners)))
    rows.append(_score_row("learnt vote, cross-validated", learnt.counts))
    return rows


def weight_table(trust: Trust) -> list[Row]:
    """For each kind of edit, its base and each system's weight. Systems are numbered from 1."""
    rows = []
    for kind, weights in [*trust.by_kind.items(), ("any other", trust.overall)]:
        row = {"kind of edit": kind, "base": f"{weights.base:.2f}"}
        for number, weight in enumerate(weights.systems, 1):
            row[str(number)] = f"{weight:.2f}"
        rows.append(row)
    return rows
