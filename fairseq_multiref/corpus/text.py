"""Facts about a piece of text that several parts need."""

import string
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

import Levenshtein
import regex

# The list that Chinese GEC's tools share, which lacks 。 and 《. ChERRANT looks up substrings, so order matters.
WIDE_PUNCTUATION = (
    "！？｡＂＃＄％＆＇（）＊＋，－／：；＜＝＞＠［＼］＾＿｀｛｜｝～｟｠｢｣､、〃》「」『』【】〔〕〖〗〘〙〚〛〜〝〞〟"
)
PUNCTUATION = WIDE_PUNCTUATION + "〰〾〿–—‘'‛“”„‟…‧﹏" + string.punctuation

HAN = regex.compile(r"\p{Han}")
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_MAINLAND_FORMS = str.maketrans("妳牠祂擡痺砲「」『』﹐﹑﹔﹕﹖﹗", "你它他抬痹炮“”‘’，、；：？！")
# The mainland keeps 著 only in words about writing and fame. OpenCC's tw2s would spoil simplified text.
_PARTICLE_ZHE = regex.compile(r"(?<![显卓昭名巨原专论编译土遗])著(?![名作称述者]|书立)")


def is_chinese(sentences: Iterable[str]) -> bool:
    """Whether the first thousand sentences hold more Chinese characters than Latin words."""
    text = " ".join(islice(sentences, 1000))
    return len(HAN.findall(text)) > len(_LATIN_WORD.findall(text))


def alike(one: str, other: str) -> bool:
    """Whether one text could be a correction of the other: they share over half of their characters, in order."""
    return Levenshtein.ratio(one[:1000], other[:1000]) > 0.5


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def to_simplified(text: str) -> str:
    return _converter().convert(text.replace("\0", ""))


def to_mainland(text: str) -> str:
    """Simplified characters, and also the mainland's forms of what OpenCC leaves as Taiwan writes it."""
    text = to_simplified(text).translate(_MAINLAND_FORMS).replace("甚么", "什么")
    return _PARTICLE_ZHE.sub("着", text)


def closest(source: Sequence[Hashable], references: Sequence[Sequence[Hashable]]) -> int:
    """The index of the smallest Levenshtein(x, y) / (len x + len y). The first wins a tie."""
    ratios = [Levenshtein.distance(source, other) / max(1, len(source) + len(other)) for other in references]
    return ratios.index(min(ratios))


def units(text: str, chinese: bool) -> Sequence[str]:
    """What lengths and edit rates count: words, or characters for Chinese."""
    return "".join(text.split()) if chinese else text.split()


def edit_rate(source: str, corrected: str, chinese: bool) -> float:
    """The Levenshtein distance over the source's length: in words, or in characters for Chinese."""
    old, new = units(source, chinese), units(corrected, chinese)
    return Levenshtein.distance(old, new) / max(1, len(old))
