"""The options of `Corrector.correct`, other than the minimum confidence."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import InputError
from ..text.language import is_chinese
from ..text.normalising import normalise

MARKUPS = ("auto", "plain", "markdown")


@dataclass
class CorrectionOptions:
    """How to read the texts, and what to leave alone in them.

    protect: terms that no edit may touch. They match whole words, with their case.
    edit_names: let the model change capitalised words, and Latin words in Chinese.
    guard_meaning: hold back edits that change a negation or a number, or delete, invent or swap content words.
    markup: "markdown" leaves code, link targets, quotations and the like alone, and "plain" takes every line for
        prose. "auto" is like "markdown", but reads indented sentences and short lines as plain text does.
    language: "zh" or "en" for all sentences, or "auto" to go by each sentence's script.
    tokenized: whether English has spaces before its punctuation. By default each line shows that itself, and a line
        with both kinds of punctuation, or none, is taken to be like most of the others.
    """

    protect: Iterable[str] = ()
    edit_names: bool = False
    guard_meaning: bool = True
    markup: str = "auto"
    language: str = "auto"
    tokenized: bool | None = None

    def __post_init__(self) -> None:
        if self.markup not in MARKUPS:
            raise InputError(f"the markup must be one of {', '.join(MARKUPS)}, not {self.markup!r}")
        is_chinese([], self.language)  # refuses an unknown language
        self.protect = [normalise(term) for term in as_list(self.protect)]


def as_list(texts: Iterable[str]) -> list[str]:
    """One string is one text, and not its characters."""
    return [texts] if isinstance(texts, str) else list(texts)
