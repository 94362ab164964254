"""Traditional Chinese to simplified."""

from functools import cache
from typing import Any

import regex

_MAINLAND_FORMS = str.maketrans("妳牠祂擡痺砲「」『』﹐﹑﹔﹕﹖﹗", "你它他抬痹炮“”‘’，、；：？！")
# The mainland keeps 著 only in words about writing and fame. OpenCC's tw2s would spoil simplified text.
_PARTICLE_ZHE = regex.compile(r"(?<![显卓昭名巨原专论编译土遗])著(?![名作称述者]|书立)")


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
