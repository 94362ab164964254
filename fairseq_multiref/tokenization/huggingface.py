"""The tokenizers of pretrained BART models. `model` is a tokenizer.json whose ids are fairseq's."""

from collections.abc import Iterable, Iterator, Sequence

import regex
import tokenizers

from .base import UNK, UNKNOWN, Segment, Tokenizer, squeeze

WORD_CHARACTER = r"[^\p{Han}\p{P}\p{S}\p{Z}\p{C}\p{M}]"  # other letters and digits, as `tokenizers` reads it too
_NEEDLESS_SPACE = regex.compile(rf" ##(?=\S)|(?<!{WORD_CHARACTER}) | (?!{WORD_CHARACTER})")


class _Pretrained(Tokenizer):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._backend = tokenizers.Tokenizer.from_str(model)
        ids = self._backend.get_vocab()
        self.symbols = sorted(ids, key=ids.__getitem__)

    def _encode(self, text: str) -> list[str]:
        return [self.symbols[index] for index in self._backend.encode(text).ids]


class ByteLevelBPE(_Pretrained):
    kind = "byte-level-bpe"

    def _lacks(self, character: str) -> bool:
        """Any character can be spelt in bytes, but the model has then seen little of it."""
        return any(UNKNOWN in self._decode([piece]) for piece in self.encode(character))

    def _decode(self, pieces: Sequence[str]) -> str:
        return self._backend.decoder.decode([UNKNOWN if piece == UNK else piece for piece in pieces])

    def segments(self, text: str) -> Iterator[Segment]:
        yield text, 0, len(text)


class WordPiece(_Pretrained):
    """Pieces don't record spaces, so decoding puts one only where two words would run together."""

    kind = "wordpiece"
    keeps_spaces = False

    def _decode(self, pieces: Sequence[str]) -> str:
        text = " ".join(UNKNOWN if piece == UNK else piece for piece in pieces)
        return _NEEDLESS_SPACE.sub("", " " + text)

    def segments(self, text: str) -> Iterator[Segment]:
        encoding = self._backend.encode(text)
        previous, done = "", 0
        for index, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            piece = self.symbols[index]
            if " " in self._decode([previous, piece]):
                yield " ", done, start
            yield self._decode([piece]), start, end
            previous, done = piece, end

    def missing_pieces(self, texts: Iterable[str]) -> list[str]:
        """The one-character pieces to add so that no word of `texts` is unknown."""
        words: dict[str, None] = {}
        for text in texts:
            normal = self._backend.normalizer.normalize_str(squeeze(text))
            words.update((word, None) for word, _ in self._backend.pre_tokenizer.pre_tokenize_str(normal))
        unknown = (word for word in words if UNK in self._encode(word))
        needed = {"##" * (at > 0) + character for word in unknown for at, character in enumerate(word)}
        return sorted(needed - set(self.symbols))
