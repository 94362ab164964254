"""The tokenizers of pretrained models. `model` is a tokenizer.json whose ids are fairseq's."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex
import tokenizers

from ..projection import Span
from .base import SPACE, UNK, UNKNOWN, Segment, Tokenizer, clean

# Written so that the `tokenizers` library can read it too.
WORD_CHARACTER = r"[^\p{Han}\p{P}\p{S}\p{Z}\p{C}\p{M}]"  # a letter or digit that isn't Chinese
_NEEDLESS_SPACE = regex.compile(rf" ##(?=\S)|(?<!{WORD_CHARACTER}) | (?!{WORD_CHARACTER})")
_PUNCTUATION = regex.compile(r"[\p{P}!-/:-@\[-`{-~]")  # what BERT sets apart from words
_HAN = regex.compile(r"\p{Han}")
JOINER = "￭"  # on the side where a punctuation mark touches its neighbour


class _Pretrained(Tokenizer):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._backend = tokenizers.Tokenizer.from_str(model)
        ids = self._backend.get_vocab()
        self.symbols = sorted(ids, key=ids.__getitem__)

    def _encode(self, text: str) -> list[str]:
        return [self.symbols[index] for index in self._backend.encode(text).ids]

    def _pieces(self, text: str) -> list[tuple[str, int, int]]:
        """Each piece with its span in `text`."""
        encoding = self._backend.encode(text)
        return [(self.symbols[index], *span) for index, span in zip(encoding.ids, encoding.offsets, strict=True)]

    def spans(self, text: str) -> list[Span]:
        return self._backend.encode(text).offsets


class ByteLevelBPE(_Pretrained):
    """The tokenizer of English BART and RoBERTa."""

    kind = "byte-level-bpe"

    def _lacks(self, character: str) -> bool:
        """Any character can be spelt in bytes, but the model has then seen little of it."""
        return any(UNKNOWN in self._decode([piece]) for piece in self.encode(character))

    def _decode(self, pieces: Sequence[str]) -> str:
        return self._backend.decoder.decode([UNKNOWN if piece == UNK else piece for piece in pieces])

    def segments(self, text: str) -> Iterator[Segment]:
        yield Segment(text, 0, len(text))


class WordPiece(_Pretrained):
    """Chinese BERT's tokenizer. Pieces don't record spaces, so decoding puts one only between two Latin words."""

    kind = "wordpiece"
    keeps_spaces = False

    def _decode(self, pieces: Sequence[str]) -> str:
        text = " ".join(UNKNOWN if piece == UNK else piece for piece in pieces)
        return _NEEDLESS_SPACE.sub("", " " + text)

    def segments(self, text: str) -> Iterator[Segment]:
        previous, done = "", 0
        for piece, start, end in self._pieces(text):
            if " " in self._decode([previous, piece]):
                yield Segment(" ", done, start)
            yield Segment(self._decode([piece]), start, end)
            previous, done = piece, end

    def missing_pieces(self, texts: Iterable[str]) -> list[str]:
        """The one-character pieces to add so that no word of `texts` is unknown."""
        words: dict[str, None] = {}
        for text in texts:
            normal = self._backend.normalizer.normalize_str(clean(text))
            words.update((word, None) for word, _ in self._backend.pre_tokenizer.pre_tokenize_str(normal))
        needed = set()
        for word in words:
            if UNK in self._encode(word):
                needed.add(word[0])
                needed.update("##" + character for character in word[1:])
        return sorted(needed - set(self.symbols))


class SpacedWordPiece(WordPiece):
    """WordPiece for languages that use spaces, where "a, b" and "a , b" must stay apart.

    A punctuation mark has a piece for each way to touch its neighbours: ",", "￭,", ",￭" and "￭,￭".
    """

    kind = "spaced-wordpiece"
    keeps_spaces = True

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._forms = self.punctuation_forms(self.symbols)
        self.needs_capitals = self._backend.normalizer.normalize_str("A") == "a"

    @staticmethod
    def punctuation_forms(symbols: Iterable[str]) -> dict[str, str]:
        """All pieces for the punctuation marks among `symbols`, each with its mark."""
        marks, sides = filter(_PUNCTUATION.fullmatch, symbols), ("", JOINER)
        return {left + mark + right: mark for mark in marks for left in sides for right in sides}

    def _pieces(self, text: str) -> list[tuple[str, int, int]]:
        pieces = []
        for piece, start, end in super()._pieces(text):
            if piece in self._forms:
                left = JOINER if text[start - 1 : start].strip() else ""
                right = JOINER if text[end : end + 1].strip() else ""
                piece = left + piece + right
            pieces.append((piece, start, end))
        return pieces

    def _encode(self, text: str) -> list[str]:
        return [piece for piece, _, _ in self._pieces(text)]

    def _touch(self, left: str, right: str) -> bool:
        """Whether two neighbouring pieces have no space between them."""
        if left in self._forms or right in self._forms:
            left_joins = left in self._forms and left.endswith(JOINER)
            right_joins = right in self._forms and right.startswith(JOINER)
            return left_joins or right_joins
        return right.startswith("##") or bool(_HAN.search(left + right))

    def _decode(self, pieces: Sequence[str]) -> str:
        parts = []
        for previous, piece in pairwise(["", *pieces]):
            if previous and not self._touch(previous, piece):
                parts.append(" ")
            parts.append(UNKNOWN if piece == UNK else self._forms.get(piece, piece.removeprefix("##")))
        return "".join(parts)


class Unigram(_Pretrained):
    """XLM-R's pieces, without its NFKC normalisation, because full-width punctuation is among what GEC corrects."""

    kind = "unigram"

    def _encode(self, text: str) -> list[str]:
        return super()._encode(text.replace(SPACE, UNKNOWN))

    def segments(self, text: str) -> Iterator[Segment]:
        done = 0
        for number, (piece, _, end) in enumerate(self._pieces(text.replace(SPACE, UNKNOWN))):
            seen = self._decode([piece])
            if number == 0:
                seen = seen.removeprefix(" ")  # the tokenizer puts a space first
            if piece != UNK:
                end = done + len(seen)  # the tokenizer's own offsets give a lone space to the next character
            yield Segment(seen, done, end)
            done = end

    def spans(self, text: str) -> list[Span]:
        return [(segment.start, segment.end) for segment in self.segments(text)]
