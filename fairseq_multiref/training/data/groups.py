"""Which rows of a split belong to one source."""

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
        return cls(rows, np.ones(len(rows), dtype=np.int64))

    @classmethod
    def by_key(cls, keys: np.ndarray) -> Self:
        """Rows with equal keys, with groups and their rows both in order of appearance."""
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        leaders = first[inverse]
        return cls(np.argsort(leaders, kind="stable"), np.unique(leaders, return_counts=True)[1])

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def owners(self) -> np.ndarray:
        """The group of each entry of `rows`."""
        return np.repeat(np.arange(len(self)), self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, group: int) -> np.ndarray:
        return self.rows[self.starts[group] : self.starts[group] + self.counts[group]]

    def keep(self, mask: np.ndarray) -> "Groups":
        """Only the entries of `rows` where `mask` is true. Groups left empty go."""
        return Groups(self.rows[mask], np.unique(self.owners[mask], return_counts=True)[1])

    def split_by(self, keys: np.ndarray) -> "Groups":
        """Each group, parted into the rows with equal `keys`, which are whole numbers."""
        parts = Groups.by_key(self.owners * (keys.max() + 1) + keys[self.rows])
        return Groups(self.rows[parts.rows], parts.counts)

    def without_repeats(self, keys: np.ndarray) -> "Groups":
        """Only the first of each group's rows with equal keys."""
        ranks = np.unique(keys[self.rows], return_inverse=True)[1]
        mask = np.zeros(len(self.rows), dtype=bool)
        mask[np.unique(self.owners * len(ranks) + ranks, return_index=True)[1]] = True
        return self.keep(mask)
