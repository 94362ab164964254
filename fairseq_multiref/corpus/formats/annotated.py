"""M2 files as records: each annotator's edits give a reference."""

import re
from collections.abc import Iterator

from ...text.language import is_chinese
from ..m2 import implied_annotators, parse_m2
from ..records import Record
from .cells import Lines
from .fields import Fields

_WORD_PIECE = re.compile(r" ##(?=\S)")
_SPACE_OUTSIDE_LATIN_WORDS = re.compile(r"(?<![A-Za-z]{2}) | (?![A-Za-z]{2})")


def _join_chinese(tokens: list[str]) -> str:
    """Chinese has no spaces, except between Latin words. ChERRANT's word pieces, such as "##ing", are joined too."""
    text = _WORD_PIECE.sub("", " ".join(tokens))
    return _SPACE_OUTSIDE_LATIN_WORDS.sub("", text)


def read_m2(lines: Lines, name: str, fields: Fields, language: str = "auto") -> Iterator[Record]:
    """A record for each block. `language` decides whether tokens are joined as Chinese, or with spaces."""
    blocks = list(parse_m2(lines, name))
    implied = implied_annotators(blocks)
    chinese = is_chinese((" ".join(block.tokens) for block in blocks), language)
    join = _join_chinese if chinese else " ".join
    for number, block in enumerate(blocks, 1):
        references = tuple(join(tokens) for tokens in block.corrected(implied))
        yield Record(str(number), join(block.tokens), references, m2=str(block))
