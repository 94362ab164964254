"""From the user's texts to their corrections."""

import gc
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Protocol, Self

import regex

from ..errors import InputError
from ..network.direction import is_reverse
from ..text.english import mostly_tokenized
from ..text.tokenization import Tokenizer
from ..text.tokenization.base import UNKNOWN
from .outputs import Output, has_derailed, safe_edits
from .protection import Protection
from .results import Correction
from .sentences import Sentence, split
from .views import EnglishView, View

_CHUNK = 1024  # sentences held at a time
_SURROGATE = regex.compile(r"\p{Cs}")  # a Python string may hold one, and no tokenizer takes it


class Decoder(Protocol):
    """What a corrector needs of a model. `longest` is the most pieces in a source."""

    tokenizer: Tokenizer
    longest: int

    @property
    def is_tokenized(self) -> bool: ...

    def decode(self, texts: Sequence[str]) -> list[Output]: ...


@contextmanager
def _starting() -> Iterator[None]:
    """Imports make many objects and no garbage. fairseq's also sets up logging, unless the program has a handler."""
    collecting, handler = gc.isenabled(), logging.NullHandler()
    gc.disable()
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        if collecting:
            gc.enable()


class Corrector:
    """Corrects text of any length, and leaves all that it doesn't correct exactly as it was."""

    def __init__(self, model: Decoder) -> None:
        self.model = model

    @classmethod
    def load(
        cls,
        checkpoint: str | Path,
        *,
        device: str | None = None,
        precision: str = "auto",
        beam: int = 12,
        edit_level: int | None = None,
        rerank: str | None = None,
        rerank_lm: str | None = None,
        edit_bias: float = 0.0,
    ) -> Self:
        """Takes a GPU if there is one. The other options mean what they do to fairseq-generate."""
        with _starting():
            from ..network.checkpoints import read_checkpoint

            # A wrong file is refused before fairseq's slow import.
            if is_reverse(read_checkpoint(checkpoint)):
                raise InputError(f"{checkpoint} is a reverse model, which writes errors; it is for `multiref noise`")
            from .model import Model

            options = {"precision": precision, "edit_level": edit_level, "rerank": rerank, "rerank_lm": rerank_lm}
            return cls(Model(checkpoint, device, beam, edit_bias=edit_bias, **options))

    def correct(
        self,
        texts: Iterable[str],
        *,
        min_confidence: float = 0.0,
        protect: Iterable[str] = (),
        edit_names: bool = False,
        tokenized: bool | None = None,
    ) -> list[Correction]:
        """One correction for each text. No edit touches a term of `protect`, or a name unless `edit_names`.

        `tokenized` says whether English has spaces before its punctuation. By default each line shows that itself,
        and a line with both kinds of punctuation, or none, is taken to be like most of the others.
        """
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the minimum confidence must be from 0 to 1, not {min_confidence}")
        corrections, terms = list(map(Correction, _listed(texts))), _listed(protect)
        usually = mostly_tokenized(one.source for one in corrections) if tokenized is None else tokenized

        def work() -> Iterator[tuple[Correction, Protection, View]]:
            for correction in corrections:
                text = _SURROGATE.sub(UNKNOWN, correction.source)
                protection = Protection(text, terms, not edit_names, self.model.tokenizer)
                for sentence in split(text, self._fits, tokenized, usually):
                    if not any(map(str.isalpha, sentence.text)):
                        continue
                    if self._can_read(sentence):
                        yield correction, protection, self._view(sentence)
                    else:
                        correction.unreadable += 1

        tokenizer, pending = self.model.tokenizer, work()
        while chunk := list(islice(pending, _CHUNK)):
            outputs = self.model.decode([view.shown for _, _, view in chunk])
            for (correction, protection, view), output in zip(chunk, outputs, strict=True):
                if has_derailed(tokenizer.decode(tokenizer.encode(view.shown)), tokenizer.decode(output.pieces)):
                    correction.fallbacks += 1
                else:
                    edits = safe_edits(view, output, tokenizer, protection)
                    correction.edits += [edit for edit in edits if edit.confidence >= min_confidence]
        return corrections

    def _can_read(self, sentence: Sentence) -> bool:
        """A tokenizer that drops spaces is one for Chinese."""
        tokenizer, chinese = self.model.tokenizer, sentence.chinese
        letters = [one for one in sentence.text if one.isalpha() and not (chinese and one.isascii())]
        return (chinese or tokenizer.keeps_spaces) and sum(map(tokenizer.lacks, letters)) <= len(letters) / 2

    def _view(self, sentence: Sentence) -> View:
        if sentence.chinese:
            return View(sentence)
        return EnglishView(sentence, not sentence.tokenized and self.model.is_tokenized)

    def _fits(self, sentence: Sentence) -> bool:
        return len(self.model.tokenizer.encode(self._view(sentence).shown)) <= self.model.longest


def _listed(texts: Iterable[str]) -> list[str]:
    """One string is one text, not its characters."""
    return [texts] if isinstance(texts, str) else list(texts)
