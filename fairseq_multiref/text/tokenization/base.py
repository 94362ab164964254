"""What every tokenizer offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, ClassVar

UNK = "<unk>"
SPECIALS = ["<s>", "<pad>", "</s>", UNK]  # fairseq's ids 0 to 3
UNKNOWN = "\ufffd"  # UNK, in text
SPACE = "▁"  # a space, in a piece

Segment = tuple[str, int, int]


def squeeze(text: str) -> str:
    """Models see one space for each run of whitespace, and none at the ends."""
    return " ".join(text.split())


class Tokenizer(ABC):
    """Built from one string, `model`, so that a data-bin and a checkpoint can both hold it as plain data.

    No text gives a special symbol other than UNK, and no piece holds whitespace.
    """

    kind: ClassVar[str]
    keeps_spaces: ClassVar[bool] = True
    needs_capitals = False  # whether it lower-cases a language whose sentences open with a capital
    symbols: list[str]  # the whole dictionary, SPECIALS first

    def __init__(self, model: str) -> None:
        self.model = model
        self.lacks = cache(self._lacks)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.model,)

    @property
    def state(self) -> dict[str, Any]:
        return {"kind": self.kind, "model": self.model}

    def encode(self, text: str) -> list[str]:
        return self._encode(squeeze(text))

    def decode(self, pieces: Sequence[str]) -> str:
        return squeeze(self._decode(pieces))

    def _lacks(self, character: str) -> bool:
        """Whether the vocabulary has no piece for it."""
        return UNK in self.encode(character)

    @abstractmethod
    def _encode(self, text: str) -> list[str]: ...

    def _decode(self, pieces: Sequence[str]) -> str:
        return "".join(UNKNOWN if piece == UNK else piece for piece in pieces).replace(SPACE, " ")

    @abstractmethod
    def segments(self, text: str) -> Iterator[Segment]:
        """What the model sees of squeezed text, as (seen, start, end): `text[start:end]` decodes to `seen`."""
