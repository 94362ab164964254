"""The comparison of extracted edits that ChERRANT and ERRANT share."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from ..corpus import Record
from ..corpus.m2 import Annotation, Block, record_block
from ..errors import InputError
from .metric import Counts, Metric, Refuse, Score, refusal

Edits = dict[Hashable, list[str]]  # a multiset: each key, with the type of each of its occurrences


def _outcomes(hypothesis: Edits, reference: Edits) -> tuple[list[str], list[str], list[str]]:
    """The types of the true positives, false positives and false negatives."""
    return (
        [kind for key in hypothesis for kind in reference.get(key, ())],
        [kind for key in hypothesis if key not in reference for kind in hypothesis[key]],
        [kind for key in reference if key not in hypothesis for kind in reference[key]],
    )


def types_by(types: dict[str, Counts], level: str) -> dict[str, Counts]:
    """A type such as R:VERB:TENSE has the operation R and the category VERB:TENSE. `level` is one of those, or full."""
    grouped: dict[str, Counts] = defaultdict(Counts)
    for kind, counts in types.items():
        operation, _, category = kind.partition(":")
        name = {"operation": operation, "category": category or kind, "full": kind}[level]
        grouped[name] = grouped[name].plus(counts)
    return dict(sorted(grouped.items()))


class SpanMetric(Metric):
    """Subclasses extract edits. An M2 gold file's own edits are used as they are."""

    separator = " "  # what the spaces in a correction become

    @abstractmethod
    def extract(self, targets: Sequence[Sequence[str]], refuse: Refuse) -> list[Block]:
        """A block for each gold source, with the edits that lead to each of its `targets`."""

    def _skipped(self, record: Record, references: dict[int, list[Annotation]]) -> bool:
        """Whether a gold sentence adds nothing to the score."""
        return self.settings.only_references not in (None, len(references))

    @cached_property
    def gold_blocks(self) -> list[Block]:
        if all(record.m2 for record in self.gold):
            return [record_block(record) for record in self.gold]
        places = [f"gold sentence {number}" for number in range(1, len(self.gold) + 1)]
        return self.extract([record.references for record in self.gold], refusal(places))

    def _keys(self, edit: Annotation) -> Iterator[Hashable]:
        mode, correction = self.settings.mode, edit.correction.replace(" ", self.separator)
        if edit.type == "noop" or (edit.type == "UNK" and mode.endswith("correction")):
            return
        if mode == "token-detection":
            yield from range(edit.start, edit.end + (edit.start == edit.end))  # an insertion is the token on its right
        elif mode == "span-detection":
            yield edit.start, edit.end
        else:
            yield edit.start, edit.end, correction, edit.type if mode == "typed-correction" else None

    def _edits(self, annotations: list[Annotation]) -> Edits:
        edits = defaultdict(list)
        for annotation in annotations:
            for key in self._keys(annotation):
                edits[key].append(annotation.type)
        return edits

    def compare(self, blocks: Sequence[Block]) -> Score:
        """Each sentence takes the reference that is best for the totals so far, so order matters."""
        total, limit = Counts(), self.settings.max_references
        chosen: list[tuple[int | None, Counts]] = []
        by_type: list[Counter[str]] = [Counter(), Counter(), Counter()]
        for block, record, gold in zip(blocks, self.gold, self.gold_blocks, strict=True):
            references = {n: edits for n, edits in gold.by_annotator().items() if not limit or n < limit} or {0: []}
            if self._skipped(record, references):
                chosen.append((None, Counts()))
                continue
            options = []
            for hypothesis in map(self._edits, block.by_annotator().values()):
                for annotator, reference in references.items():
                    outcomes = _outcomes(hypothesis, self._edits(reference))
                    counts = Counts(*map(len, outcomes))
                    f = round(total.plus(counts).ratios(self.settings.beta)[2], 4)
                    options.append(((f, counts.tp, -counts.fp, -counts.fn), annotator, counts, outcomes))
            _, annotator, counts, outcomes = max(options, key=lambda option: option[0])
            total = total.plus(counts)
            chosen.append((annotator, counts))
            for counter, kinds in zip(by_type, outcomes, strict=True):
                counter.update(kinds)
        if all(annotator is None for annotator, _ in chosen):
            raise InputError("no gold sentence is left to score under these settings")
        score = self._from_counts(chosen)
        score.types = {kind: Counts(*(counter[kind] for counter in by_type)) for kind in sorted(set().union(*by_type))}
        score.blocks = blocks
        return score

    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> Score:
        return self.compare(self.extract([[hypothesis] for hypothesis in hypotheses], refuse))
