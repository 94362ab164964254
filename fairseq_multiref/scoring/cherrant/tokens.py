"""How ChERRANT turns a sentence into tokens."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ...corpus.records import MISSING_CONSTITUENT
from ...text.punctuation import WIDE_PUNCTUATION
from ...text.simplifying import to_simplified
from ..settings import Settings
from .tables import table_lines

if TYPE_CHECKING:
    from tokenizers import BertWordPieceTokenizer

_CHARACTER = re.compile(f"{re.escape(MISSING_CONSTITUENT)}|.")
# The marks that FCGEC's authors list (github.com/xlxwalex/FCGEC/issues/38). Some, such as - · ’ and [ ], are not there.
_FCGEC_PUNCTUATION = WIDE_PUNCTUATION + "。《〰〾〿–—‘‛“”„‟…‧﹏" + "!\"#$%&'()*,./:;<>?@\\^`|~"
_WITHOUT_PUNCTUATION = str.maketrans("", "", _FCGEC_PUNCTUATION)


@cache
def _bert() -> BertWordPieceTokenizer:
    from tokenizers import BertWordPieceTokenizer

    ids = {piece.strip(): index for index, piece in enumerate(table_lines("chinese_vocab.txt"))}
    return BertWordPieceTokenizer(ids, lowercase=False, strip_accents=False)


def _word_pieces(text: str) -> list[str]:
    """BERT's word pieces, except that an unknown word stays as it is."""
    bert = _bert()
    pieces = []
    for word, _ in bert.pre_tokenizer.pre_tokenize_str(bert.normalizer.normalize_str(text)):
        pieces += [word if token.value == "[UNK]" else token.value for token in bert.model.tokenize(word)]
    return " ".join(pieces).replace(" ".join(MISSING_CONSTITUENT), MISSING_CONSTITUENT).split()


def simplify(text: str) -> str:
    """Converts to simplified characters. Officially this is done to references and hypotheses, but not to sources."""
    return to_simplified("".join(text.split()))


def tokenize(text: str, settings: Settings) -> list[str]:
    """A sentence's characters or word pieces, without spaces, and without punctuation if the settings say so."""
    text = "".join(text.split())
    if settings.punctuation == "remove":
        text = text.translate(_WITHOUT_PUNCTUATION)
    return _word_pieces(text) if settings.tokens == "wordpieces" else _CHARACTER.findall(text)
