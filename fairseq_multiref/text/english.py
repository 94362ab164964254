"""The two ways to write English: ordinary ("I don't, do you?") and tokenized ("I do n't , do you ?")."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from sacremoses import MosesDetokenizer

_WORD_PART = r"""[^\s\x1c-\x1f.,;:!?()"“”'‘’—…$£€%]"""  # anything but spaces and the punctuation of prose
_CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"  # n't, 's and the like
_TOKEN = regex.compile(
    rf"""{_CLITIC} | (?i:can(?=not\b))
    | (?:\p{{L}}\.){{2,}}(?!{_WORD_PART}) | (?:Mrs?|Ms|Dr|Prof|St|etc|vs)\.  # abbreviations
    | {_WORD_PART} (?: (?!{_CLITIC}) (?: [.:?'’]? {_WORD_PART} | (?<=\d),\d ) )*  # words, figures and addresses
    | \.+ | '' | [^\s\x1c-\x1f]  # punctuation""",
    regex.VERBOSE,
)
_WORD = regex.compile(rf"(?!{_CLITIC})\w")
_SPACED_MARK = regex.compile(rf"(?<=\S )(?:[.,;:!?](?!\S)|{_CLITIC})")
# An abbreviation keeps its full stop in tokenized text too, so one counts only after a longer word or at a line's end.
_ATTACHED_MARK = regex.compile(
    rf"(?<=[^\s.])(?:[,;:!?](?!\S)|{_CLITIC}|(?<=\p{{Ll}}{{4}})\.(?!\S)|\.[ \t]*(?![^\r\n]))"
)
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")


def straighten(text: str) -> str:
    """The text with straight quotes for curly ones, as tokenized corpora have them."""
    return text.translate(_STRAIGHT)


def token_spans(text: str) -> list[tuple[int, int]]:
    """The spans of the text's tokens, cut much as in the CoNLL and JFLEG corpora. They cover all but whitespace."""
    return [match.span() for match in _TOKEN.finditer(text)]


def tokenize(text: str) -> list[str]:
    """The tokens at `token_spans`, with straight quotes."""
    return _TOKEN.findall(straighten(text))


def is_word(token: str) -> bool:
    """Whether a token is a word, and not punctuation or a clitic."""
    return bool(_WORD.match(token))


def is_tokenized(text: str, otherwise: bool) -> bool:
    """Whether the text has spaces before its punctuation. If it shows both styles or neither, `otherwise`."""
    apart, attached = bool(_SPACED_MARK.search(text)), bool(_ATTACHED_MARK.search(text))
    return otherwise if apart == attached else apart


def mostly_tokenized(texts: Iterable[str]) -> bool:
    """Whether more of the texts' punctuation has a space before it than not."""
    return sum(len(_SPACED_MARK.findall(text)) - len(_ATTACHED_MARK.findall(text)) for text in texts) > 0


@cache
def _detokenizer() -> MosesDetokenizer:
    import sacremoses  # a fifth of a second, which a corrector that finds nothing to respace never spends

    return sacremoses.MosesDetokenizer("en")


def spaces_before(tokens: Sequence[str]) -> list[bool]:
    """Whether ordinary text has a space before each token."""
    text = _detokenizer().detokenize(tokens, unescape=False)
    offset, spaces = 0, []
    for previous, token in pairwise(["", *tokens]):
        spaced = text[offset] == " "
        if spaced:
            offset += 1
        offset += len(token)
        # Moses splits these two otherwise than our corpora do.
        spaces.append(spaced and token.lower() != "n't" and (previous.lower(), token) != ("can", "not"))
    return spaces
