"""Simplified and traditional Chinese. Errors are written in the clean text's own script."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ..text import HAN, to_simplified


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")


def to_traditional(text: str) -> str:
    return _converter().convert(text.replace("\0", ""))


def is_traditional(sentences: Sequence[str]) -> bool:
    """Whether it has more characters that are only traditional than characters that are only simplified."""
    characters = HAN.findall("".join(sentences[:200]))
    traditional = sum(to_simplified(character) != character for character in characters)
    simplified = sum(to_traditional(character) != character for character in characters)
    return traditional > simplified


def converter_to_script_of(sentences: Sequence[str]) -> Callable[[str], str]:
    return to_traditional if is_traditional(sentences) else to_simplified
