"""One side of a binarized split, as flat arrays."""

import hashlib
from itertools import pairwise
from pathlib import Path

import numpy as np
from fairseq.data import Dictionary, FairseqDataset, data_utils, indexed_dataset

from ...errors import InputError

_ROWS_PER_CHUNK = 2**16
_BYTES_PER_ID = 4


def _all_tokens(dataset: FairseqDataset, prefix: str, count: int) -> np.ndarray:
    """The `count` tokens of all rows, end to end. fairseq's default format is memory-mapped, and others are read."""
    if isinstance(dataset, indexed_dataset.MMapIndexedDataset):
        path = Path(indexed_dataset.data_file_path(prefix))
        dtype = np.dtype(dataset._index.dtype)
        if path.stat().st_size != count * dtype.itemsize:
            raise InputError(f"{path}: truncated, or not the file that its index describes")
        return np.asarray(np.memmap(path, dtype=dtype, mode="r"))
    if dataset.supports_prefetch:
        dataset.prefetch(range(len(dataset)))
    return np.concatenate([dataset[row].numpy() for row in range(len(dataset))])


class BinarizedSentences:
    """The sources or the references of a split. `sentences[row]` gives a row's token ids, ending in </s>.

    Attributes:
        sizes: Each row's number of tokens.
        level_tokens: If every row is stored with an edit level's token in front, those tokens. They are then no part
            of the rows or their sizes. Otherwise None.
    """

    def __init__(self, prefix: str, dictionary: Dictionary, impl: str | None, level_ids: range = range(0)) -> None:
        """Opens the files `prefix`.bin and .idx. `impl` is --dataset-impl, and `level_ids` are the levels' tokens."""
        self._arguments = prefix, dictionary, impl, level_ids
        try:
            dataset = data_utils.load_indexed_dataset(prefix, dictionary, impl, default="lazy")
        except AssertionError, ValueError:
            raise InputError(f"{prefix}: the binary files are empty or damaged") from None
        self.sizes = np.array(dataset.sizes, dtype=np.int64)
        self._bounds = np.concatenate([[0], np.cumsum(self.sizes)])
        self._tokens = _all_tokens(dataset, prefix, self._bounds[-1])

        self.level_tokens: np.ndarray | None = None
        self._skipped = 0  # tokens at the start of each stored row
        if level_ids:
            first_tokens = self._tokens[self._bounds[:-1]]
            if np.isin(first_tokens, level_ids).all():
                self.level_tokens = first_tokens.astype(np.int64)
                self._skipped = 1
                self.sizes -= 1

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return BinarizedSentences, self._arguments  # a spawned worker maps the file again

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int) -> np.ndarray:
        return self._tokens[self._bounds[row] + self._skipped : self._bounds[row + 1]]

    def fingerprints(self, new_ids: np.ndarray | None = None) -> np.ndarray:
        """A 128-bit hash of each row. With `new_ids`, each id is first replaced with `new_ids[id]`."""
        hashes = np.empty(len(self), dtype="S16")
        skipped_bytes = _BYTES_PER_ID * self._skipped
        for first_row in range(0, len(self), _ROWS_PER_CHUNK):
            bounds = self._bounds[first_row : first_row + _ROWS_PER_CHUNK + 1]
            tokens = self._tokens[bounds[0] : bounds[-1]]
            if new_ids is not None:
                tokens = new_ids[tokens]
            data = tokens.astype(np.int32).tobytes()
            offsets = (_BYTES_PER_ID * (bounds - bounds[0])).tolist()
            hashes[first_row : first_row + _ROWS_PER_CHUNK] = [
                hashlib.blake2b(data[start + skipped_bytes : end], digest_size=16).digest()
                for start, end in pairwise(offsets)
            ]
        return hashes
