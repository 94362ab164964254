"""How ChERRANT turns a sentence into tokens."""

import re
import string
from functools import cache
from typing import Any

import regex

from ...corpus.records import MISSING_CONSTITUENT
from ...corpus.text import to_simplified
from ..settings import Settings
from .tables import table_lines

_CHARACTER = re.compile(f"{re.escape(MISSING_CONSTITUENT)}|.")
_PUNCTUATION = regex.compile(rf"({regex.escape(MISSING_CONSTITUENT)})|[\p{{P}}{regex.escape(string.punctuation)}]")


@cache
def _bert() -> Any:
    from tokenizers import BertWordPieceTokenizer

    ids = {piece.strip(): index for index, piece in enumerate(table_lines("chinese_vocab.txt"))}
    return BertWordPieceTokenizer(ids, lowercase=False, strip_accents=False)


def _word_pieces(text: str) -> list[str]:
    """BERT's, except that an unknown word stays as it is."""
    bert = _bert()
    pieces = []
    for word, _ in bert.pre_tokenizer.pre_tokenize_str(bert.normalizer.normalize_str(text)):
        pieces += [word if token.value == "[UNK]" else token.value for token in bert.model.tokenize(word)]
    return " ".join(pieces).replace(" ".join(MISSING_CONSTITUENT), MISSING_CONSTITUENT).split()


def simplify(text: str) -> str:
    """Applied to references and hypotheses, never to sources."""
    return to_simplified("".join(text.split()))


def tokenize(text: str, settings: Settings) -> list[str]:
    text = "".join(text.split())
    if settings.punctuation == "remove":
        text = _PUNCTUATION.sub(r"\1", text)
    return _word_pieces(text) if settings.tokens == "wordpieces" else _CHARACTER.findall(text)
