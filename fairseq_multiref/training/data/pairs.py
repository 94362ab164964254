"""The (source, reference) rows of one binarized shard, and the ways to group them."""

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
from .rows import Rows

logger = logging.getLogger(__name__)


def records_path(folder: str | Path, split: str) -> Path:
    """Where a dev or test set's original records lie. Each has a row per target, or one if it has none."""
    return Path(folder, f"{split}.records.jsonl")


class Pairs:
    """`records` are the originals, which `multiref prepare` keeps for dev and test sets."""

    def __init__(
        self, name: str, source: Rows, target: Rows | None, vocabulary: Vocabulary, records: Sequence[Record] | None
    ) -> None:
        self.name, self.source, self.target, self.vocabulary, self.records = (name, source, target, vocabulary, records)
        if target is not None and len(target) != len(source):
            raise InputError(f"{name}: {len(source):,} sources but {len(target):,} targets")
        if records and self._by_record.counts.sum() != len(source):
            raise InputError(f"{name}: the records file doesn't match the binary files; prepare the data again")

    @classmethod
    def load(
        cls, folder: str, split: str, langs: tuple[str, str], vocabulary: Vocabulary, impl: str | None
    ) -> Self | None:
        """None if the data-bin has no such split."""
        for pair in ("-".join(langs), "-".join(reversed(langs))):
            source, target = (str(Path(folder, f"{split}.{pair}.{lang}")) for lang in langs)
            if indexed_dataset.dataset_exists(source, impl):
                path, forwards = records_path(folder, split), pair == "-".join(langs)
                if vocabulary.levels and not forwards:
                    raise InputError(f"{folder}: a reverse model needs a data-bin without edit levels")
                return cls(
                    str(Path(folder, split)),
                    Rows(source, vocabulary.source, impl, vocabulary.level_ids),
                    Rows(target, vocabulary.target, impl) if indexed_dataset.dataset_exists(target, impl) else None,
                    vocabulary,
                    read_corpus(path, "jsonl", "utf-8") if forwards and path.exists() else None,
                )
        return None

    @property
    def references(self) -> Rows:
        if self.target is None:
            raise InputError(f"{self.name} has no references, so it can only be decoded")
        return self.target

    @cached_property
    def _by_record(self) -> Groups:
        counts = np.array([max(1, len(record.targets)) for record in self.records or ()])
        return Groups(np.arange(counts.sum()), counts)

    @cached_property
    def _target_as_source_ids(self) -> np.ndarray:
        """For comparing the sides when each has its own dictionary. Words that only targets have get new ids."""
        known, symbols = self.vocabulary.source.indices, self.vocabulary.target.symbols
        return np.array([known.get(symbol, -1 - index) for index, symbol in enumerate(symbols)])

    def _text(self, ids: np.ndarray) -> str:
        return self.vocabulary.text(ids.tolist())

    @cached_property
    def level_ids(self) -> np.ndarray:
        """The token of each pair's own edit level. Dev sets are stored without it."""
        if self.source.marks is not None:
            return self.source.marks
        levels, rows = self.vocabulary.levels, range(len(self.source))
        assert levels
        numbers = [levels.of_pair(self._text(self.source[row]), self._text(self.references[row])) for row in rows]
        return np.array(numbers) + self.vocabulary.level_ids[0] - 1

    def closest(self, rows: np.ndarray) -> int:
        """Which of one source's rows has the reference nearest to it: in characters, or in ids without a tokenizer."""
        if len(rows) == 1:
            return 0
        source, references = self.source[rows[0]], [self.references[row] for row in rows]
        if self.vocabulary.tokenizer:
            return closest(self._text(source), list(map(self._text, references)))
        return closest(source[:-1].tolist(), [self._target_as_source_ids[ids[:-1]].tolist() for ids in references])

    def for_training(self, keep_unchanged: bool) -> Groups:
        sources, targets = (self.source.fingerprints(), self.references.fingerprints(self._target_as_source_ids))
        groups = distinct = Groups.by_key(sources).without_repeats(targets)
        if not keep_unchanged:
            groups = groups.keep((sources != targets)[groups.rows] | (groups.counts == 1)[groups.owners])
        logger.info(
            f"{self.name}: {len(self.source):,} pairs give {len(groups):,} sources with "
            f"{groups.counts.mean():.2f} references each ({(groups.counts > 1).mean():.0%} have several, "
            f"at most {groups.counts.max()}); left out {len(self.source) - len(distinct.rows):,} repeated references "
            f"and {len(distinct.rows) - len(groups.rows):,} unchanged ones beside a changed one"
        )
        return groups

    def for_validation(self) -> Groups:
        """Every reference. A record that has none has no loss."""
        if not self.records:
            return Groups.by_key(self.source.fingerprints())
        return self._by_record.keep(np.array([bool(record.targets) for record in self.records])[self._by_record.owners])

    def for_decoding(self) -> Groups:
        """One row per record, in order."""
        return Groups.singles(self._by_record.starts if self.records else np.arange(len(self.source)))

    def only_closest(self, groups: Groups) -> Groups:
        chosen = groups.starts.copy()
        for group in np.flatnonzero(groups.counts > 1).tolist():
            chosen[group] += self.closest(groups[group])
        return Groups.singles(groups.rows[chosen])
