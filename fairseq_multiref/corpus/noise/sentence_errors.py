"""Choosing the places of one sentence's errors."""

from math import log
from random import Random

from ...text.edits import Edit
from .corpus_edits import Site
from .unit_edits import ErrorRule, Units

_ATTEMPTS = 30  # positions at which a rule is tried


class SentenceErrors:
    """The `edits` chosen so far for the clean sentence `units`. No two touch, so none hides or undoes another."""

    def __init__(self, units: Units) -> None:
        self.edits: list[Edit] = []
        self._units = units
        self._taken_gaps: set[int] = set()  # gap i lies before unit i

    def _add(self, edit: Edit) -> bool:
        """Adds the edit, unless it changes nothing, deletes everything or touches another. Says whether it did."""
        if edit.replacement == " ".join(self._units[edit.start : edit.end]):
            return False
        if not edit.replacement and edit.end - edit.start == len(self._units):
            return False
        gaps = range(edit.start, edit.end + 1)
        if not self._taken_gaps.isdisjoint(gaps):
            return False
        self._taken_gaps.update(gaps)
        self.edits.append(edit)
        return True

    def add_by_rule(self, rule: ErrorRule, rng: Random) -> None:
        """Adds one error, at the first of some random positions that suits the rule."""
        for _ in range(_ATTEMPTS):
            edit = rule(self._units, int(rng.random() * len(self._units)), rng)
            if edit is not None and self._add(edit):
                return

    def add_at_sites(self, sites: list[Site], count: int, rng: Random) -> None:
        """Adds `count` of a corpus's errors, at sites drawn without replacement by the odds of their rates."""

        def rank(site: Site) -> float:
            """An exponential draw, divided by the odds. A site with a rate of 1 comes first."""
            _, pattern = site
            return -log(1 - rng.random()) * (1 / pattern.rate - 1)

        for start, pattern in sorted(sites, key=rank):
            edit = pattern.draw(rng)
            if self._add(Edit(start + edit.start, start + edit.end, edit.replacement)):
                count -= 1
            if count == 0:
                return
