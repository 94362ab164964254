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


def read_m2(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    blocks = list(parse_m2(lines, name))
    implied = implied_annotators(blocks)
    chinese = is_chinese(" ".join(block.tokens) for block in blocks)

    def join(tokens: list[str]) -> str:
        text = " ".join(tokens)
        return _SPACE_OUTSIDE_LATIN_WORDS.sub("", _WORD_PIECE.sub("", text)) if chinese else text

    for key, block in enumerate(blocks, 1):
        yield Record(str(key), join(block.tokens), tuple(map(join, block.corrected(implied))), str(block))
