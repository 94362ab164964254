"""One piece per character."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

from ..projection import Span
from .base import SPACE, SPECIALS, UNK, Segment, Tokenizer, clean


class Characters(Tokenizer):
    """`model` is the known characters, in the dictionary's order."""

    kind = "characters"

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self.symbols = [*SPECIALS, *model]
        self._pieces = {" " if character == SPACE else character: character for character in model}

    @classmethod
    def train(cls, texts: Iterable[str]) -> Self:
        """A tokenizer for all the characters of `texts`, the most frequent first."""
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(clean(text).replace(" ", SPACE))
        return cls("".join(character for character, _ in counts.most_common()))

    def _encode(self, text: str) -> list[str]:
        return [self._pieces.get(character, UNK) for character in text]

    def segments(self, text: str) -> Iterator[Segment]:
        yield Segment(self._decode(self._encode(text)), 0, len(text))

    def spans(self, text: str) -> list[Span]:
        return [(offset, offset + 1) for offset in range(len(text))]
