"""What ChERRANT and ERRANT share: comparing a hypothesis's extracted edits with each reference's."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from ..corpus import Record
from ..corpus.m2 import Annotation, Block, record_block
from ..errors import InputError
from .metric import Metric, Refuse, refusal
from .scores import Counts, EditScore, SentenceScore

# A sentence's edits, grouped by what must agree for two edits to match, such as the span and the correction.
KeyedEdits = dict[Hashable, list[Annotation]]


def types_by(types: dict[str, Counts], level: str) -> dict[str, Counts]:
    """Adds up the counts of the types that have the same name at this `level`; see `type_name`."""
    grouped: dict[str, Counts] = defaultdict(Counts)
    for full_type, counts in types.items():
        name = type_name(full_type, level)
        grouped[name] = grouped[name].plus(counts)
    return dict(sorted(grouped.items()))


def type_name(full_type: str, level: str) -> str:
    """R:VERB:TENSE is R at the level "operation", VERB:TENSE at "category", and itself at "full"."""
    operation, _, category = full_type.partition(":")
    return {"operation": operation, "category": category or full_type, "full": full_type}[level]


def _compare_edits(hypothesis: KeyedEdits, reference: KeyedEdits, annotator: int) -> SentenceScore:
    right, false, missed = [], [], []
    for key, edits in hypothesis.items():
        if key in reference:
            right += reference[key]
        else:
            false += edits
    for key, edits in reference.items():
        if key not in hypothesis:
            missed += edits
    return SentenceScore(annotator, Counts(len(right), len(false), len(missed)), right, false, missed)


class SpanMetric(Metric):
    """Subclasses extract the edits. If the gold is an M2 file, its own edits are used as they are."""

    false_edits_have_types = True

    @abstractmethod
    def extract(self, targets: Sequence[Sequence[str]], refuse: Refuse) -> list[Block]:
        """An M2 block for each gold source. `targets[i]` are corrections of source i, which become its annotators."""

    @cached_property
    def gold_blocks(self) -> list[Block]:
        """The references' edits."""
        if all(record.m2 for record in self.gold):
            return [record_block(record) for record in self.gold]
        places = [f"gold sentence {number}" for number in range(1, len(self.gold) + 1)]
        return self.extract([record.references for record in self.gold], refusal(places))

    @property
    def source_tokens(self) -> list[list[str]]:
        return [block.tokens for block in self.gold_blocks]

    def score(self, hypotheses: Sequence[str], refuse: Refuse) -> EditScore:
        return self.compare(self.extract([[hypothesis] for hypothesis in hypotheses], refuse))

    def compare(self, blocks: Sequence[Block]) -> EditScore:
        """Scores the hypotheses' edits, given as a block for each gold sentence."""
        total = Counts()
        sentences = []
        for block, record, gold_block in zip(blocks, self.gold, self.gold_blocks, strict=True):
            references = self._references(gold_block)
            if self._is_skipped(record, references):
                sentences.append(SentenceScore())
                continue
            sentence = self._against_best_reference(block, references, total)
            sentences.append(sentence)
            total = total.plus(sentence.counts)
        if all(sentence.reference is None for sentence in sentences):
            raise InputError("no gold sentence is left to score under these settings")
        score = EditScore.of_sentences(sentences, self.settings.beta, self.false_edits_have_types)
        score.blocks = blocks
        return score

    def _references(self, gold_block: Block) -> dict[int, list[Annotation]]:
        """Each annotator's edits, for the annotators that the settings allow."""
        references = gold_block.by_annotator()
        limit = self.settings.max_references
        if limit:
            references = {annotator: edits for annotator, edits in references.items() if annotator < limit}
        return references or {0: []}

    def _is_skipped(self, record: Record, references: dict[int, list[Annotation]]) -> bool:
        """Whether the settings leave this gold sentence out of the score."""
        wanted = self.settings.only_references
        return wanted is not None and wanted != len(references)

    def _against_best_reference(
        self, block: Block, references: dict[int, list[Annotation]], total: Counts
    ) -> SentenceScore:
        """The best reference gives the highest F when added to the `total` so far, so the sentences' order matters."""

        def rank(option: SentenceScore) -> tuple[float, int, int, int]:
            f = total.plus(option.counts).ratios(self.settings.beta).f
            return round(f, 4), option.counts.tp, -option.counts.fp, -option.counts.fn

        options = []
        for edits in block.by_annotator().values():
            hypothesis = self._keyed(edits)
            for annotator, reference in references.items():
                options.append(_compare_edits(hypothesis, self._keyed(reference), annotator))
        return options[0] if len(options) == 1 else max(options, key=rank)

    def _keyed(self, edits: list[Annotation]) -> KeyedEdits:
        keyed = defaultdict(list)
        for edit in edits:
            for key, counted in self._counted_parts(edit):
                keyed[key].append(counted)
        return keyed

    def _counted_parts(self, edit: Annotation) -> Iterator[tuple[Hashable, Annotation]]:
        """What the mode counts of an edit, with the key to match it by: nothing, the edit, or each of its tokens."""
        mode = self.settings.mode
        if edit.type == "noop":
            return
        if mode == "token-detection":
            is_insertion = edit.start == edit.end  # it counts as the token on its right
            for position in [edit.start] if is_insertion else range(edit.start, edit.end):
                yield position, Annotation(position, position + 1, edit.type, edit.correction, edit.annotator)
        elif mode == "span-detection":
            yield (edit.start, edit.end), edit
        elif edit.type != "UNK":  # UNK marks an error that the annotator didn't correct
            correction = edit.correction.replace(" ", self.token_separator)
            required_type = edit.type if mode == "typed-correction" else None
            yield (edit.start, edit.end, correction, required_type), edit
