"""A text's compared form: the tokens by which the search for leakage compares it, with spaces between them."""

import re
import string
import unicodedata
from collections.abc import Iterable
from typing import Literal

import regex

from ..text.language import HAN
from ..text.punctuation import PUNCTUATION

NormalForm = Literal["NFC", "NFKC"]

_IGNORED_IN_CHINESE = re.compile(rf"[\s{re.escape(PUNCTUATION + '。《．' + string.ascii_letters + string.digits)}]+")
_TOKEN = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+", regex.V1)
_SPACE_BEFORE_NEGATION = re.compile(r" (?=n['’]t\b)")
# Starts of a text that are also the start of its compared form, whatever follows them.
_FOUR_CHARACTERS = re.compile("[\u4e00-\u9fa5]{4}")
_THREE_WORDS = re.compile("[A-Za-z]+ [A-Za-z]+ [A-Za-z]+(?= [A-Za-z]{2})")


def compared_form(text: str, chinese: bool, normal_form: NormalForm = "NFC") -> str:
    """The tokens that BLEU sees, with spaces between them, after Unicode normalisation to `normal_form`.

    In a `chinese` corpus they are characters, without punctuation, ASCII letters and digits. Other text gives words in
    lower case. A text of punctuation alone is one token.
    """
    if chinese and HAN.search(text):
        # Full-width punctuation goes first. What is left is nearly always normal, which takes no time to find out.
        kept = _IGNORED_IN_CHINESE.sub("", unicodedata.normalize("NFC", text))
        if not unicodedata.is_normalized(normal_form, kept):
            kept = _IGNORED_IN_CHINESE.sub("", unicodedata.normalize(normal_form, text))
        return " ".join(kept)
    text = unicodedata.normalize(normal_form, text)
    words = _TOKEN.findall(_SPACE_BEFORE_NEGATION.sub("", text.casefold()))
    return " ".join(words) or "".join(text.split())


class FormFilter:
    """Finds, among many texts, the few that have the same compared form as one of the `wanted` texts.

    Most texts are ruled out by their first tokens, which is far quicker than working out their form.
    """

    def __init__(self, wanted: Iterable[str], chinese: bool, normal_form: NormalForm = "NFC") -> None:
        self._chinese = chinese
        self._normal_form = normal_form
        self._forms = {compared_form(text, chinese, normal_form) for text in wanted}
        if chinese:
            self._plain_start = _FOUR_CHARACTERS
            self._starts = {"".join(form.split()[:4]) for form in self._forms}
        else:
            self._plain_start = _THREE_WORDS
            self._starts = {" ".join(form.split()[:3]) for form in self._forms}

    def find(self, text: str) -> str | None:
        """The text's compared form if it is a wanted one, and otherwise None."""
        start = self._plain_start.match(text)
        if start and start[0].lower() not in self._starts:
            return None
        form = compared_form(text, self._chinese, self._normal_form)
        return form if form in self._forms else None
