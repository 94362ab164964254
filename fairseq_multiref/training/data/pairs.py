"""The (source, reference) rows of one binarized split or shard, and the ways to group them."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from fairseq.data import indexed_dataset

from ...corpus import Record, read_corpus
from ...errors import InputError
from ...network.vocabulary import Vocabulary
from ...text.distance import closest
from .groups import Groups
from .sentences import BinarizedSentences

logger = logging.getLogger(__name__)


def records_path(folder: str | Path, split: str) -> Path:
    """The file in which a data-bin keeps the original records of a dev or test set."""
    return Path(folder, f"{split}.records.jsonl")


class Pairs:
    """A split of a data-bin, with a row for each source and one of its references.

    Attributes:
        name: The split's path, for messages.
        source: Each row's source.
        target: Each row's reference. None for a set without references.
        vocabulary: That of the data-bin.
        records: The original records, which `multiref prepare` keeps for dev and test sets. Each has a row for each of
            its references, or one row if it has none.
    """

    def __init__(
        self,
        name: str,
        source: BinarizedSentences,
        target: BinarizedSentences | None,
        vocabulary: Vocabulary,
        records: Sequence[Record] | None,
    ) -> None:
        self.name = name
        self.source = source
        self.target = target
        self.vocabulary = vocabulary
        self.records = records
        if target is not None and len(target) != len(source):
            raise InputError(f"{name}: {len(source):,} sources but {len(target):,} targets")
        if records and self._by_record.counts.sum() != len(source):
            raise InputError(f"{name}: the records file doesn't match the binary files; prepare the data again")

    @classmethod
    def load(
        cls, folder: str, split: str, langs: tuple[str, str], vocabulary: Vocabulary, impl: str | None
    ) -> Self | None:
        """Opens a split of the data-bin in `folder`, or returns None if there is no such split.

        `langs` are --source-lang and --target-lang, which a reverse model has swapped. `impl` is --dataset-impl.
        """
        source_lang, target_lang = langs
        for is_reverse, pair in ((False, f"{source_lang}-{target_lang}"), (True, f"{target_lang}-{source_lang}")):
            source_prefix = str(Path(folder, f"{split}.{pair}.{source_lang}"))
            target_prefix = str(Path(folder, f"{split}.{pair}.{target_lang}"))
            if not indexed_dataset.dataset_exists(source_prefix, impl):
                continue
            if is_reverse and vocabulary.levels:
                raise InputError(f"{folder}: a reverse model needs a data-bin without edit levels")
            source = BinarizedSentences(source_prefix, vocabulary.source, impl, vocabulary.level_ids)
            target = None
            if indexed_dataset.dataset_exists(target_prefix, impl):
                target = BinarizedSentences(target_prefix, vocabulary.target, impl)
            records = None
            if not is_reverse and records_path(folder, split).exists():
                records = read_corpus(records_path(folder, split), "jsonl", "utf-8")
            return cls(str(Path(folder, split)), source, target, vocabulary, records)
        return None

    @property
    def references(self) -> BinarizedSentences:
        """`target`, for callers that can't do without it."""
        if self.target is None:
            raise InputError(f"{self.name} has no references, so it can only be decoded")
        return self.target

    @cached_property
    def _by_record(self) -> Groups:
        counts = np.array([max(1, len(record.targets)) for record in self.records or ()])
        return Groups(np.arange(counts.sum()), counts)

    @cached_property
    def _target_as_source_ids(self) -> np.ndarray:
        """Maps target ids to source ids, for sides with separate dictionaries. Unknown words get negative ids."""
        source_ids = self.vocabulary.source.indices
        symbols = self.vocabulary.target.symbols
        return np.array([source_ids.get(symbol, -1 - index) for index, symbol in enumerate(symbols)])

    def _text(self, ids: np.ndarray) -> str:
        return self.vocabulary.text(ids.tolist())

    @cached_property
    def level_tokens(self) -> np.ndarray:
        """The token of each row's edit level. A training set is stored with them, and a dev set's are computed."""
        if self.source.level_tokens is not None:
            return self.source.level_tokens
        levels = self.vocabulary.levels
        assert levels
        level_ids = self.vocabulary.level_ids
        tokens = []
        for row in range(len(self.source)):
            level = levels.of_pair(self._text(self.source[row]), self._text(self.references[row]))
            tokens.append(level_ids[level - 1])
        return np.array(tokens)

    def closest(self, rows: np.ndarray) -> int:
        """Given one source's rows, the position of the row whose reference is nearest to the source.

        Distance is measured in characters, or in tokens if the data-bin has no tokenizer.
        """
        if len(rows) == 1:
            return 0
        source = self.source[rows[0]]
        references = [self.references[row] for row in rows]
        if self.vocabulary.tokenizer:
            return closest(self._text(source), [self._text(ids) for ids in references])
        without_eos = [self._target_as_source_ids[ids[:-1]].tolist() for ids in references]
        return closest(source[:-1].tolist(), without_eos)

    def for_training(self, keep_unchanged: bool) -> Groups:
        """Groups the rows by source, without repeated references.

        Unless `keep_unchanged`, a reference that equals its source is dropped if the source has another.
        """
        sources = self.source.fingerprints()
        targets = self.references.fingerprints(self._target_as_source_ids)
        distinct = Groups.by_key(sources).without_repeats(targets)
        groups = distinct
        if not keep_unchanged:
            is_changed = (sources != targets)[distinct.rows]
            is_only_reference = (distinct.counts == 1)[distinct.owners]
            groups = distinct.keep(is_changed | is_only_reference)
        logger.info(
            f"{self.name}: {len(self.source):,} pairs give {len(groups):,} sources with "
            f"{groups.counts.mean():.2f} references each ({(groups.counts > 1).mean():.0%} have several, "
            f"at most {groups.counts.max()}); left out {len(self.source) - len(distinct.rows):,} repeated references "
            f"and {len(distinct.rows) - len(groups.rows):,} unchanged ones beside a changed one"
        )
        return groups

    def for_validation(self) -> Groups:
        """Groups the rows by record, with every reference. A record without references is left out."""
        if not self.records:
            return Groups.by_key(self.source.fingerprints())
        has_references = np.array([bool(record.targets) for record in self.records])
        return self._by_record.keep(has_references[self._by_record.owners])

    def for_decoding(self) -> Groups:
        """One row for each record, in order. Without records, every row."""
        if not self.records:
            return Groups.singles(np.arange(len(self.source)))
        return Groups.singles(self._by_record.starts)

    def only_closest(self, groups: Groups) -> Groups:
        """Reduces each group to the row whose reference is nearest to the source."""
        chosen = groups.starts.copy()
        for group in np.flatnonzero(groups.counts > 1).tolist():
            chosen[group] += self.closest(groups[group])
        return Groups.singles(groups.rows[chosen])
