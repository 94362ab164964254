"""A `Decoder`, as the corrector takes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..decoding import DecodingOptions, load_decoder
from .outputs import Output


class Model:
    def __init__(self, path: str | Path, device: str | None, beam: int, **options: Any) -> None:
        self._decoder = load_decoder(path, DecodingOptions(beam=beam, **options), device)
        self.tokenizer, self.longest = self._decoder.tokenizer, self._decoder.max_pieces

    @property
    def is_tokenized(self) -> bool:
        return self._decoder.is_tokenized

    def decode(self, texts: Sequence[str]) -> list[Output]:
        return [Output(result.best.pieces, result.best.piece_scores) for result in self._decoder.decode(texts)]
