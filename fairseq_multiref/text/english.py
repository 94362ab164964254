"""The two ways to write English: ordinary ("I don't, do you?") and tokenized ("I do n't , do you ?")."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import regex

_LETTER = r"""[^\s\x1c-\x1f.,;:!?()"“”'‘’—…$£€%]"""  # anything but spaces and the punctuation of prose
_CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
_TOKEN = regex.compile(
    rf"""{_CLITIC} | (?i:can(?=not\b)) | (?:\p{{L}}\.){{2,}}(?!{_LETTER}) | (?:Mrs?|Ms|Dr|Prof|St|etc|vs)\.
    | {_LETTER} (?: (?!{_CLITIC}) (?: [.:?'’]? {_LETTER} | (?<=\d),\d ) )*
    | \.+ | '' | [^\s\x1c-\x1f]""",
    regex.VERBOSE,
)
_WORD = regex.compile(rf"(?!{_CLITIC})\w")
_APART = regex.compile(rf"(?<=\S )(?:[.,;:!?](?!\S)|{_CLITIC})")
# An abbreviation keeps its full stop in tokenized text too, so one counts only after a longer word or at a line's end.
_ATTACHED = regex.compile(rf"(?<=[^\s.])(?:[,;:!?](?!\S)|{_CLITIC}|(?<=\p{{Ll}}{{4}})\.(?!\S)|\.[ \t]*(?![^\r\n]))")
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")


def straighten(text: str) -> str:
    """Tokenized corpora have straight quotes only."""
    return text.translate(_STRAIGHT)


def token_spans(text: str) -> list[tuple[int, int]]:
    """Tokens much as the CoNLL and JFLEG corpora have them. They cover all but whitespace."""
    return [match.span() for match in _TOKEN.finditer(text)]


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(straighten(text))


def is_word(token: str) -> bool:
    return bool(_WORD.match(token))


def is_tokenized(text: str, otherwise: bool) -> bool:
    """Whether its punctuation stands apart. If it has both kinds or none, `otherwise`."""
    apart, attached = bool(_APART.search(text)), bool(_ATTACHED.search(text))
    return otherwise if apart == attached else apart


def mostly_tokenized(texts: Iterable[str]) -> bool:
    return sum(len(_APART.findall(text)) - len(_ATTACHED.findall(text)) for text in texts) > 0


@cache
def _detokenizer() -> Any:
    import sacremoses  # a fifth of a second, which a corrector that finds nothing to respace never spends

    return sacremoses.MosesDetokenizer("en")


def spaces_before(tokens: Sequence[str]) -> list[bool]:
    """Whether ordinary text has a space before each token."""
    text, at, spaces = _detokenizer().detokenize(tokens, unescape=False), 0, []
    for previous, token in pairwise(["", *tokens]):
        spaced = text[at] == " "
        at += spaced + len(token)
        # Moses splits these two otherwise than our corpora do.
        spaces.append(spaced and token.lower() != "n't" and (previous.lower(), token) != ("can", "not"))
    return spaces
