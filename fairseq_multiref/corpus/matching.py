"""What counts as a leak: which training records match a test source, as a whole or sentence by sentence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..text.sentences import compared_sentences, is_short
from .cognates import THRESHOLD, CognateIndex, NormalForm, compared_form
from .progress import progress
from .records import Record


class Match(NamedTuple):
    """`test_text` is a test source or one of its sentences, and `train_text` is what it matches in the record `train`.

    `found_as` says where in that record: "source" or "reference". The match is `short` if it is only that of a short
    sentence in a longer test source.
    """

    train: Record
    bleu: float
    found_as: str
    test_text: str
    train_text: str
    short: bool


class TrainingIndex:
    """The records `train`, ready to be searched for any of the sources `tests`."""

    def __init__(
        self,
        train: Sequence[Record],
        tests: Iterable[str],
        chinese: bool,
        threshold: float = THRESHOLD,
        whole_records: bool = False,
    ) -> None:
        self._chinese = chinese
        self._whole_records = whole_records
        # The paper ignores Latin letters and digits in Chinese, but counts full-width ones, which NFKC makes Latin.
        self._normal_form: NormalForm = "NFC" if whole_records else "NFKC"
        self._test_parts = {source: self._parts(source) for source in tests}
        test_parts = {part for parts in self._test_parts.values() for part in parts}

        self._holders: defaultdict[str, list[Record]] = defaultdict(list)
        for record in progress(train, "splitting"):
            for text in self._searchable(record.source):
                self._holders[text].append(record)
        long_texts = [text for text, short in test_parts if not short]
        self._cognates = CognateIndex(self._holders, long_texts, chinese, threshold, self._normal_form)

        self._references: dict[str, list[tuple[Record, str]]] = {}
        if not whole_records:
            self._references = {self._form(text): [] for text, _ in test_parts}
            self._index_references(train)

    def _form(self, text: str) -> str:
        return compared_form(text, self._chinese, self._normal_form)

    def _parts(self, text: str) -> list[tuple[str, bool]]:
        """A text and each of its sentences, with whether that is a short sentence of a longer text."""
        parts = [(text, False)]
        if not self._whole_records:
            parts += [(sentence, is_short(sentence)) for sentence in compared_sentences(text)]
        return parts

    def _searchable(self, text: str) -> list[str]:
        """A training text and its sentences, but not the short ones: a "Thank you." must not cost a paragraph."""
        return [part for part, short in self._parts(text) if not short]

    def _index_references(self, train: Sequence[Record]) -> None:
        for record in progress(train, "references"):
            for reference in record.targets:
                if reference == record.source:
                    continue
                for text in self._searchable(reference):
                    if (places := self._references.get(self._form(text))) is not None:
                        places.append((record, text))

    def _similar(self, text: str, short: bool) -> Iterable[tuple[str, float]]:
        """Training texts with their BLEU. Short sentences are often cognate by chance, so they must be equal."""
        if short:
            return [(found, 100.0) for found in self._cognates.with_form(self._form(text))]
        return self._cognates.cognates(text)

    def matches(self, source: str) -> Iterator[Match]:
        """Every match of a test source, those with training sources first. A record may come more than once."""
        for text, short in self._test_parts[source]:
            for found, bleu in self._similar(text, short):
                for record in self._holders[found]:
                    yield Match(record, bleu, "source", text, found, short)
        for text, short in self._test_parts[source]:
            for record, found in self._references.get(self._form(text), ()):
                yield Match(record, 100.0, "reference", text, found, short)
