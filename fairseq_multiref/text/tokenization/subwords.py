"""A sentencepiece BPE model, trained on the user's corpus."""

import base64
import io
from collections.abc import Iterable, Iterator
from typing import Self

import sentencepiece

from ...errors import InputError
from .base import SPACE, UNKNOWN, Segment, Tokenizer, clean


class SentencePiece(Tokenizer):
    """`model` is sentencepiece's model file, in base64."""

    kind = "sentencepiece"

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=base64.b64decode(model))
        self.symbols = self._processor.id_to_piece(list(range(len(self._processor))))

    @classmethod
    def train(cls, texts: Iterable[str], size: int) -> Self:
        """Learns at most `size` pieces from `texts`.

        sentencepiece's own normalisation (NFKC) is off, because full-width punctuation is among what GEC corrects.
        """
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=map(clean, texts),
                model_writer=model,
                model_type="bpe",
                vocab_size=size,
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                bos_id=0,
                pad_id=1,
                eos_id=2,
                unk_id=3,
                minloglevel=2,
            )
        except RuntimeError as error:
            reason = str(error).rpartition("] ")[2].partition(" Increase")[0]
            raise InputError(f"can't train {size} pieces; each character needs one. {reason}") from None
        return cls(base64.b64encode(model.getvalue()).decode())

    def _encode(self, text: str) -> list[str]:
        return [self.symbols[index] for index in self._processor.encode(text.replace(SPACE, UNKNOWN))]

    def segments(self, text: str) -> Iterator[Segment]:
        start = -1  # sentencepiece puts a space first
        for piece in self._processor.encode(text.replace(SPACE, UNKNOWN), out_type=str):
            end = start + len(piece)
            seen = piece.replace(SPACE, " ")
            if self._processor.piece_to_id(piece) == self._processor.unk_id():
                seen = UNKNOWN
            elif start < 0:
                seen = seen.removeprefix(" ")
            yield Segment(seen, max(start, 0), end)
            start = end
