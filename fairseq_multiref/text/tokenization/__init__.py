"""Text to pieces and back. Nothing here imports torch."""

from .base import SPECIALS, Tokenizer
from .characters import Characters
from .huggingface import ByteLevelBPE, SpacedWordPiece, Unigram, WordPiece
from .subwords import SentencePiece

__all__ = [
    "SPECIALS",
    "ByteLevelBPE",
    "Characters",
    "SentencePiece",
    "SpacedWordPiece",
    "Tokenizer",
    "Unigram",
    "WordPiece",
    "load_tokenizer",
]


def load_tokenizer(state: dict[str, str]) -> Tokenizer:
    """The inverse of `Tokenizer.state`."""
    kinds = {kind.kind: kind for kind in (Characters, SentencePiece, ByteLevelBPE, WordPiece, SpacedWordPiece, Unigram)}
    return kinds[state["kind"]](state["model"])
