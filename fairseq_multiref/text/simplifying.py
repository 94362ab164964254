"""Converting between traditional and simplified Chinese characters, with OpenCC."""

from collections.abc import Callable
from functools import cache

import regex

_MAINLAND_FORMS = str.maketrans("妳牠祂擡痺砲「」『』﹐﹑﹔﹕﹖﹗", "你它他抬痹炮“”‘’，、；：？！")
# The mainland keeps 著 only in words about writing and fame. OpenCC's tw2s would spoil simplified text.
_PARTICLE_ZHE = regex.compile(r"(?<![显卓昭名巨原专论编译土遗])著(?![名作称述者]|书立)")


@cache
def _converter(configuration: str) -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC(configuration).convert


def to_simplified(text: str) -> str:
    """The text in simplified characters, and without NUL characters, at which OpenCC would stop."""
    return _converter("t2s")(text.replace("\0", ""))


def to_traditional(text: str) -> str:
    """The text in Taiwan's traditional characters, and without NUL characters."""
    return _converter("s2tw")(text.replace("\0", ""))


def to_mainland(text: str) -> str:
    """The text in simplified characters, with the mainland's forms also where OpenCC leaves Taiwan's, such as 妳."""
    text = to_simplified(text).translate(_MAINLAND_FORMS).replace("甚么", "什么")
    return _PARTICLE_ZHE.sub("着", text)
