"""What counts as a leak: which training records match a test source, as a whole or sentence by sentence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..text.sentences import compared_sentences, is_short
from .cognates import THRESHOLD, CognateIndex
from .compared_forms import FormFilter, NormalForm, compared_form
from .progress import progress
from .records import Record

Role = Literal["source", "reference"]


class Match(NamedTuple):
    """A text of a training record that matches a test source.

    Attributes:
        train: the training record.
        bleu: the score of `train_text` against `test_text`.
        found_as: whether `train_text` is in the record's source or in one of its references.
        test_text: the test source, or one of its sentences.
        train_text: the training source or reference, or one of its sentences.
        short: whether `test_text` is only a short sentence of a longer test source.
    """

    train: Record
    bleu: float
    found_as: Role
    test_text: str
    train_text: str
    short: bool


class _TestPart(NamedTuple):
    """A test source or one of its sentences. A whole source never counts as `short`."""

    text: str
    form: str
    short: bool


class TrainingIndex:
    """The records `train`, ready to be searched for any of the `test_sources`.

    `chinese`, `threshold` and `whole_records` are as for `leakage.remove_leakage`.
    """

    def __init__(
        self,
        train: Sequence[Record],
        test_sources: Iterable[str],
        chinese: bool,
        threshold: float = THRESHOLD,
        whole_records: bool = False,
    ) -> None:
        self._chinese = chinese
        self._whole_records = whole_records
        # The paper ignores Latin letters and digits in Chinese, but counts full-width ones, which NFKC makes Latin.
        self._normal_form: NormalForm = "NFC" if whole_records else "NFKC"
        self._parts_of = {source: self._test_parts(source) for source in test_sources}
        test_parts = {part for parts in self._parts_of.values() for part in parts}

        self._records_with: defaultdict[str, list[Record]] = defaultdict(list)  # by a source, or a sentence of it
        for record in progress(train, "splitting"):
            for text in self._training_parts(record.source):
                self._records_with[text].append(record)
        long_texts = [part.text for part in test_parts if not part.short]
        self._cognates = CognateIndex(self._records_with, long_texts, chinese, threshold, self._normal_form)

        self._references_by_form: dict[str, list[tuple[Record, str]]] = {}
        if not whole_records:
            self._index_references(train, FormFilter((part.text for part in test_parts), chinese, self._normal_form))

    def _test_parts(self, source: str) -> list[_TestPart]:
        texts = [(source, False)]
        if not self._whole_records:
            texts += [(sentence, is_short(sentence)) for sentence in compared_sentences(source)]
        return [_TestPart(text, compared_form(text, self._chinese, self._normal_form), short) for text, short in texts]

    def _training_parts(self, text: str) -> list[str]:
        """A training text and its sentences, but not the short ones: a "Thank you." must not cost a paragraph."""
        parts = [text]
        if not self._whole_records:
            for sentence in compared_sentences(text):
                if not is_short(sentence):
                    parts.append(sentence)
        return parts

    def _index_references(self, train: Sequence[Record], test_forms: FormFilter) -> None:
        """Notes the training references, and their sentences, that equal a part of a test source."""
        for record in progress(train, "references"):
            for reference in record.targets:
                if reference == record.source:
                    continue
                for text in self._training_parts(reference):
                    form = test_forms.find(text)
                    if form is not None:
                        self._references_by_form.setdefault(form, []).append((record, text))

    def _similar_sources(self, part: _TestPart) -> Iterable[tuple[str, float]]:
        """Training texts with their BLEU. Short sentences are often cognate by chance, so they must be equal."""
        if part.short:
            return [(text, 100.0) for text in self._cognates.with_form(part.form)]
        return self._cognates.cognates(part.text)

    def matches(self, test_source: str) -> Iterator[Match]:
        """Every match of a test source, those with training sources first. A record may come more than once."""
        for part in self._parts_of[test_source]:
            for train_text, bleu in self._similar_sources(part):
                for record in self._records_with[train_text]:
                    yield Match(record, bleu, "source", part.text, train_text, part.short)
        for part in self._parts_of[test_source]:
            for record, train_text in self._references_by_form.get(part.form, ()):
                yield Match(record, 100.0, "reference", part.text, train_text, part.short)
