"""What every tokenizer offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import ClassVar, NamedTuple

from ..normalising import normalise
from ..projection import Span

UNK = "<unk>"
SPECIALS = ["<s>", "<pad>", "</s>", UNK]  # fairseq's ids 0 to 3
UNKNOWN = "\ufffd"  # how UNK is written in decoded text
SPACE = "▁"  # how a space is written in a piece
# Decoding asks for a sentence's pieces several times, so those of this many texts, up to this length, are kept.
_RECENT_TEXTS, _RECENT_LENGTH = 4096, 1000


class Segment(NamedTuple):
    """The model sees `text[start:end]` as `seen`, which may be lower-cased, or UNKNOWN."""

    seen: str
    start: int
    end: int


def clean(text: str) -> str:
    """The text as it is tokenized: normalised, with one space for each run of whitespace and none at the ends."""
    return " ".join(normalise(text).split())


class Tokenizer(ABC):
    """Turns text into pieces, which are the symbols of fairseq's dictionary, and back.

    It is built from one string, `model`, so that a data-bin and a checkpoint can both hold it as plain data.
    No text gives a special symbol other than UNK, and no piece holds whitespace.
    """

    kind: ClassVar[str]
    keeps_spaces: ClassVar[bool] = True  # whether its pieces record where the spaces were
    needs_capitals = False  # whether it lower-cases a language whose sentences open with a capital
    symbols: list[str]  # the whole dictionary, SPECIALS first

    def __init__(self, model: str) -> None:
        self.model = model
        self.lacks = cache(self._lacks)
        self._recently_encoded = lru_cache(_RECENT_TEXTS)(self._clean_and_encode)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.model,)

    @property
    def state(self) -> dict[str, str]:
        """Plain data from which `load_tokenizer` builds this tokenizer again."""
        return {"kind": self.kind, "model": self.model}

    def encode(self, text: str) -> list[str]:
        """The pieces of a text, after `clean`."""
        encode = self._recently_encoded if len(text) <= _RECENT_LENGTH else self._clean_and_encode
        return list(encode(text))

    def _clean_and_encode(self, text: str) -> list[str]:
        return self._encode(clean(text))

    def decode(self, pieces: Sequence[str]) -> str:
        """The text that the pieces spell. It is cleaned too: a data-bin may hold text that was not normalised."""
        return clean(self._decode(pieces))

    def _lacks(self, character: str) -> bool:
        """Whether the vocabulary has no piece for the character."""
        return UNK in self.encode(character)

    @abstractmethod
    def _encode(self, text: str) -> list[str]: ...

    def _decode(self, pieces: Sequence[str]) -> str:
        return "".join(UNKNOWN if piece == UNK else piece for piece in pieces).replace(SPACE, " ")

    @abstractmethod
    def segments(self, text: str) -> Iterator[Segment]:
        """What the model sees of a cleaned text, in order."""

    def spans(self, text: str) -> list[Span]:
        """The span of each piece in a cleaned text. By default, each segment is one piece."""
        return [(segment.start, segment.end) for segment in self.segments(text)]
