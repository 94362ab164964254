"""Finding lines that have slipped against their sources, in a file of references or of hypotheses.

A line's fit to a source is their similarity, from 0 to 1. After a missing or doubled line, a run of lines fit the
sources at one and the same offset far better than their own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Indel

from ..errors import InputError

MAX_OFFSET = 30  # how many lines above and below its own a line's source is looked for
MAX_CHARACTERS = 300  # the start of a long line is enough to know it by
MIN_FIT = 0.7  # unrelated sentences have a similarity below 0.5, and most corrections above 0.8
MARGIN = 0.25  # how much higher a similarity must be to count as far better
MAX_FIT_OF_COPY = 0.6  # a copy of another source is suspect only if it fits its own less than this
SHORT_RUN = 3  # lines; a shorter run is chance
LONG_RUN = 8  # lines; so long a run is never chance

_OFFSETS = sorted(range(-MAX_OFFSET, MAX_OFFSET + 1), key=abs)[1:]  # the nearest first, so that it wins a tie
_similarity = Indel.normalized_similarity


@dataclass
class ShiftedLines:
    """`length` lines, from index `first` to `last`, that each fit the source `offset` lines below their own."""

    first: int
    last: int
    offset: int
    length: int = 1


class Alignment:
    """Texts beside their sources. Spaces are ignored, so the two may be tokenized differently."""

    def __init__(self, texts: Sequence[str], sources: Sequence[str]) -> None:
        self._texts = [text[:MAX_CHARACTERS].replace(" ", "") for text in texts]
        self._sources = [source[:MAX_CHARACTERS].replace(" ", "") for source in sources]
        self._own_fit = list(map(_similarity, self._texts, self._sources, strict=False))  # a line may be missing

    def _better_offset(self, index: int) -> int | None:
        """The offset of the nearby source that the text fits best, if it fits far better than its own."""
        text, sources = self._texts[index], self._sources
        needed = max(MIN_FIT, self._own_fit[index] + MARGIN)
        nearby = sources[max(0, index - MAX_OFFSET) : index + MAX_OFFSET + 1]
        best = process.extractOne(text, nearby, scorer=_similarity, score_cutoff=needed)
        if best is None:
            return None
        source, fit, _ = best
        offset = next(step for step in _OFFSETS if 0 <= index + step < len(sources) and sources[index + step] == source)
        # A text that joins its own short sentence to a long neighbour is where it belongs.
        start, end = sorted([index, index + offset])
        if _similarity(text, "".join(sources[start : end + 1])[:MAX_CHARACTERS]) > fit:
            return None
        return offset

    def _continues(self, run: ShiftedLines, index: int, offset: int) -> bool:
        """Whether the line at `index`, which fits the source at `offset`, belongs to the run.

        Lines in between that say nothing either way, such as blank ones or those of a repeated source, don't end it.
        """
        if offset != run.offset:
            return False
        for between in range(run.last + 1, index):
            shifted_fit = _similarity(self._texts[between], self._sources[between + offset])
            if self._own_fit[between] >= shifted_fit + MARGIN:
                return False
        return True

    def runs(self) -> Iterator[ShiftedLines]:
        """Every run of lines that fit other sources, in order. A run is followed for at most LONG_RUN lines."""
        run = None
        for index, fit in enumerate(self._own_fit):
            if fit + MARGIN > 1 or not self._texts[index]:  # no other source can fit far better
                continue
            offset = self._better_offset(index)
            if offset is None:
                continue
            if run and run.length < LONG_RUN and self._continues(run, index, offset):
                run.last = index
                run.length += 1
                continue
            if run:
                yield run
            run = ShiftedLines(index, index, offset)
        if run:
            yield run

    def shift(self) -> ShiftedLines | None:
        """The first run that can't be chance.

        A noisy corpus, or a poor model's output on similar sources, has many lines that fit another source, and now
        and then a few of them in a row. So short runs count only if they hold a quarter of all such lines.
        """
        suspects, misfit_lines = [], 0
        for run in self.runs():
            if run.length == LONG_RUN:
                return run
            misfit_lines += run.length
            if run.length >= SHORT_RUN:
                suspects.append(run)
        if suspects and sum(run.length for run in suspects) >= misfit_lines / 4:
            return suspects[0]
        return None

    def misplaced_copy(self) -> ShiftedLines | None:
        """The first copy of another line's source, if there are many.

        Many sentences need no change, so this finds a file that is shuffled, or shifted beyond MAX_OFFSET.
        """
        unlike = [index for index, fit in enumerate(self._own_fit) if fit < MAX_FIT_OF_COPY and self._texts[index]]
        allowed = max(2, len(self._texts) / 100)
        if len(unlike) <= allowed:
            return None
        indices = {source: index for index, source in enumerate(self._sources)}
        copies = [index for index in unlike if self._texts[index] in indices]
        if len({self._texts[index] for index in copies}) <= allowed:  # a model may say one thing again and again
            return None
        first = copies[0]
        return ShiftedLines(first, first, offset=indices[self._texts[first]] - first)


def check_order(texts: Sequence[str], sources: Sequence[str], place: Callable[[int], str]) -> None:
    """Raises InputError if the texts are shifted or shuffled against their sources. `place(index)` names a text."""
    alignment = Alignment(texts, sources)
    run = alignment.shift() or alignment.misplaced_copy()
    if run:
        own, other = sources[run.first], sources[run.first + run.offset]
        where = f"{abs(run.offset):,} {'below' if run.offset > 0 else 'above'}"
        raise InputError(
            f"{place(run.first)}: the lines are not in the order of their sources; is one missing or doubled? "
            f"This line, the first of several, fits the source {where} its own: {other[:40]!r}, not {own[:40]!r}"
        )
