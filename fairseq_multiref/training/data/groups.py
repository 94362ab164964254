"""Which rows of a split belong to one source. A row is one (source, reference) pair of the data-bin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Groups:
    """`rows` lists row numbers group after group; `counts` says how many each group has, at least one."""

    rows: np.ndarray
    counts: np.ndarray

    @classmethod
    def singles(cls, rows: np.ndarray) -> Self:
        """Each row as a group of its own."""
        return cls(rows, np.ones(len(rows), dtype=np.int64))

    @classmethod
    def by_key(cls, keys: np.ndarray) -> Self:
        """Groups the rows that have equal `keys`. Groups, and the rows in each, are in order of appearance."""
        _, first_row_of_key, key_of_row = np.unique(keys, return_index=True, return_inverse=True)
        first_rows = first_row_of_key[key_of_row]
        _, counts = np.unique(first_rows, return_counts=True)
        return cls(np.argsort(first_rows, kind="stable"), counts)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each group begins in `rows`."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def owners(self) -> np.ndarray:
        """The group of each entry of `rows`."""
        return np.repeat(np.arange(len(self)), self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, group: int) -> np.ndarray:
        return self.rows[self.starts[group] : self.starts[group] + self.counts[group]]

    def keep(self, mask: np.ndarray) -> Groups:
        """Keeps the entries of `rows` where `mask` is true. A group is removed when none of its rows is left."""
        _, counts = np.unique(self.owners[mask], return_counts=True)
        return Groups(self.rows[mask], counts)

    def split_by(self, keys: np.ndarray) -> Groups:
        """Splits each group into the rows with equal keys. `keys` has an integer from 0 for each row of the split."""
        parts = Groups.by_key(self.owners * (keys.max() + 1) + keys[self.rows])
        return Groups(self.rows[parts.rows], parts.counts)

    def without_repeats(self, keys: np.ndarray) -> Groups:
        """Among a group's rows with equal keys, keeps the first. `keys` has an entry for each row of the split."""
        _, key_numbers = np.unique(keys[self.rows], return_inverse=True)
        _, firsts = np.unique(self.owners * len(self.rows) + key_numbers, return_index=True)
        mask = np.zeros(len(self.rows), dtype=bool)
        mask[firsts] = True
        return self.keep(mask)
