"""What no edit may touch."""

from collections.abc import Iterable, Iterator

import regex
from linkify_it import LinkifyIt

from ..text.edits import Edit
from ..text.tokenization import Tokenizer
from ..text.tokenization.restore import LETTER
from .sentences import Sentence

# Neither changed nor written: a corrector has no business with them.
_NOT_PROSE = regex.compile(
    r"""</?\w[^<>\n]{0,200}> | \[[A-Z]+\] | `[^`\n]{1,200}` | \]\([^()\s]{1,200}\)  # tags, code and link targets
    | ://[^\s，。；！？、（）“”《》]+  # the rest of a URL, whatever its scheme and script
    | (?<![\w\-&&\p{ASCII}])[\w\-&&\p{ASCII}]++(?:\.[a-z][\w&&\p{ASCII}]*+)+  # hosts, files and dotted names
    | [\p{N}\p{S}\p{C}\p{Variation_Selector}\p{Me}\#*_@&%/\\]  # figures, emoji and markup
    | [\p{Ps}\p{Pe}"“”—–…]  # brackets, quotes and dashes, which corpora lack or spell otherwise
    | \s{2,} | [^\S\ ]  # any whitespace but a single space""",
    regex.VERBOSE | regex.V1,
)
_SCHEME = regex.compile(r"(?r)[A-Za-z][A-Za-z0-9+]*(?=://)")
_NAME = regex.compile(rf"(?<![\w'’])(?!I\b){LETTER}*\p{{Lu}}{LETTER}*", regex.V1)
_OPENING = regex.compile(r"\W*(\w\p{Ll}*?)(?:n['’]t)?\b")  # a first word, which has a capital anyway
_LARGE_VOCABULARY = 20_000
_LATIN = regex.compile(r"\p{Latin}+(?: \p{Latin}+)*")
_CHINESE = regex.compile(r"[\p{Han}\u3000-\u303f\uff00-\uffef]")
_IN_WORD = regex.compile(rf"(?<={LETTER}){LETTER}", regex.V1)
_links = LinkifyIt(options={"fuzzy_link": True})

Span = tuple[int, int]


def _addresses(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _SCHEME.finditer(text))
    if "@" in text or "/" in text:  # the finder is slow, and a bare host is marked as a dotted name
        # It expects a space before an address, which Chinese doesn't have.
        yield from ((link.index, link.last_index) for link in _links.match(_CHINESE.sub(" ", text)) or ())


def _occurrences(term: str, text: str) -> Iterator[Span]:
    """Whole words only, with any whitespace between them."""
    words = term.split()
    if words and all(word in text for word in words):
        for match in regex.finditer(r"\s+".join(map(regex.escape, words)), text, overlapped=True):
            if not any(_IN_WORD.match(text, at) for at in match.span()):
                yield match.span()


def _is_rare(word: str, tokenizer: Tokenizer) -> bool:
    """Only a large vocabulary can tell: it has one piece for each common word."""
    return len(tokenizer.symbols) >= _LARGE_VOCABULARY and len(tokenizer.encode(f"a {word.lower()}")) > 2


def _names(sentence: Sentence, tokenizer: Tokenizer) -> Iterator[Span]:
    if sentence.chinese:
        return (match.span() for match in _LATIN.finditer(sentence.text))
    opening = _OPENING.match(sentence.text)
    start = opening.end() if opening and not _is_rare(opening[1], tokenizer) else 0
    return (match.span() for match in _NAME.finditer(sentence.text, start))


class Protection:
    """A mark for each character of one text."""

    def __init__(self, text: str, terms: Iterable[str], names: bool, tokenizer: Tokenizer) -> None:
        self._marks, self._names, self._tokenizer = bytearray(len(text) + 1), names, tokenizer
        self._mark(match.span() for match in _NOT_PROSE.finditer(text))
        for term in terms:
            self._mark(_occurrences(term, text))

    def _mark(self, spans: Iterable[Span], offset: int = 0) -> None:
        for start, end in spans:
            self._marks[offset + start : offset + end] = b"\1" * (end - start)

    def add(self, sentence: Sentence) -> None:
        """Mark what depends on a sentence, before asking about its edits."""
        text, lacks = sentence.text, self._tokenizer.lacks
        self._mark(_addresses(text), sentence.start)
        self._mark(((at, at + 1) for at, one in enumerate(text) if one.isalpha() and lacks(one)), sentence.start)
        if self._names:
            self._mark(_names(sentence, self._tokenizer), sentence.start)

    def allows(self, edit: Edit, sentence: Sentence) -> bool:
        start, end, marks = edit.start, edit.end, self._marks
        at_cut = (sentence.cut_before and start == sentence.start) or (
            sentence.cut_after and end == sentence.start + len(sentence.text)
        )
        # Between two marked characters, an insertion would split something, and a deletion join two figures or names.
        between = marks[start - 1] and marks[end] and (start == end or not edit.replacement)
        return not (at_cut or between or any(marks[start:end]) or _NOT_PROSE.search(edit.replacement))
