"""One side of a binarized split, as flat arrays."""

import hashlib
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.data import Dictionary, data_utils, indexed_dataset

from ...errors import InputError


class Rows:
    """Token rows over fairseq's own files, memory-mapped. Other `--dataset-impl`s are read into memory.

    If every row starts with one of `level_ids`, those first tokens are `marks`, and no part of the rows.
    """

    def __init__(self, prefix: str, dictionary: Dictionary, impl: str | None, level_ids: range = range(0)) -> None:
        self._arguments = prefix, dictionary, impl, level_ids
        try:
            dataset = data_utils.load_indexed_dataset(prefix, dictionary, impl, default="lazy")
        except (AssertionError, ValueError):
            raise InputError(f"{prefix}: the binary files are empty or damaged") from None
        self.sizes = np.array(dataset.sizes, dtype=np.int64)
        self._bounds = np.concatenate([[0], np.cumsum(self.sizes)])
        if isinstance(dataset, indexed_dataset.MMapIndexedDataset):
            path = Path(indexed_dataset.data_file_path(prefix))
            if path.stat().st_size != self._bounds[-1] * dataset._index.dtype().itemsize:
                raise InputError(f"{path}: truncated, or not the file that its index describes")
            self._tokens = np.asarray(np.memmap(path, dtype=dataset._index.dtype, mode="r"))
        else:
            if dataset.supports_prefetch:
                dataset.prefetch(range(len(dataset)))
            self._tokens = np.concatenate([dataset[row].numpy() for row in range(len(dataset))])
        marked = bool(level_ids) and bool(np.isin(self._tokens[self._bounds[:-1]], level_ids).all())
        self.marks = self._tokens[self._bounds[:-1]].astype(np.int64) if marked else None
        self._skip = int(marked)
        self.sizes -= self._skip

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Rows, self._arguments  # a spawned worker maps the file again

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int) -> np.ndarray:
        return self._tokens[self._bounds[row] + self._skip : self._bounds[row + 1]]

    def fingerprints(self, new_ids: np.ndarray | None = None) -> np.ndarray:
        """A 128-bit hash of each row, after replacing each id with `new_ids[id]`."""
        hashes = np.empty(len(self), dtype="S16")
        for first in range(0, len(self), 2**16):
            bounds = self._bounds[first : first + 2**16 + 1]
            tokens = self._tokens[bounds[0] : bounds[-1]]
            data = (tokens if new_ids is None else new_ids[tokens]).astype(np.int32).tobytes()
            cuts = (4 * (bounds - bounds[0])).tolist()
            hashes[first : first + 2**16] = [
                hashlib.blake2b(data[start + 4 * self._skip : end], digest_size=16).digest()
                for start, end in pairwise(cuts)
            ]
        return hashes
