"""The one rule for a text's language. A command decides once, and passes the answer on as `chinese`."""

from collections.abc import Iterable
from itertools import islice

import regex

from ..errors import InputError

LANGUAGES = ("auto", "zh", "en")
HAN = regex.compile(r"\p{Han}")
LATIN_WORDS = regex.compile(r"\p{Latin}+(?: \p{Latin}+)*")
_CHINESE_CLAUSE = regex.compile(r"(?s)^\P{Han}*+\p{Han}.*[，。！？；]")
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def is_chinese(sentences: Iterable[str], language: str = "auto") -> bool:
    """Whether to treat the sentences as Chinese, in characters, and not as English, in words.

    `language` is the user's choice, "zh" or "en". With "auto", the text is Chinese if its first thousand sentences
    hold more Chinese characters than Latin words.
    """
    if language not in LANGUAGES:
        raise InputError(f"the language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    if language != "auto":
        return language == "zh"
    text = " ".join(islice(sentences, 1000))
    return len(HAN.findall(text)) > len(_LATIN_WORD.findall(text))


def is_chinese_sentence(sentence: str, language: str = "auto") -> bool:
    """`is_chinese` for one sentence of a document, which may mix languages.

    A sentence is too short for counting alone. Latin words in a clause with Chinese punctuation are names, and are
    not counted.
    """
    if _CHINESE_CLAUSE.search(sentence):
        sentence = LATIN_WORDS.sub("", sentence)
    return is_chinese([sentence], language)
