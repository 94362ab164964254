"""The text that no edit may touch. It is found before decoding, so that the search can hold it fixed."""

from collections.abc import Iterable, Iterator

import regex
from linkify_it import LinkifyIt

from ..text.edits import Edit
from ..text.language import LATIN_WORDS
from ..text.projection import Span
from ..text.tokenization import Tokenizer
from ..text.tokenization.restore import LETTER
from .lexicon import is_rare
from .options import CorrectionOptions
from .passages import Passage
from .sentences import Sentence

# An edit neither changes nor writes any of these.
_NOT_PROSE = regex.compile(
    r"""</?\w[^<>\n]{0,200}> | \[[A-Z]+\] | `[^`\n]{1,200}` | \]\([^()\n]{1,200}\)  # tags, code and link targets
    | \\[A-Za-z]+\*? (?: \[[^\]\n]{0,200}\] | \{[^{}\n]{0,200}\} )* | \\\([^\n]{0,200}?\\\)  # LaTeX
    | \{[^{}\n]{0,200}\}  # placeholders and templates
    | (?<![\w&&\p{ASCII}]) [\w&&\p{ASCII}]++ \([\w,=.'"&&\p{ASCII}]{0,40}\)  # "run()" and "bug(s)"
    | ://[^\s，。；！？、（）“”《》]+  # the rest of a URL, whatever its scheme and script
    | (?<![\w\-&&\p{ASCII}])[\w\-&&\p{ASCII}]++(?:\.[a-z][\w&&\p{ASCII}]*+)+  # hosts, files and dotted names
    | [\p{N}\p{S}\p{C}\p{Me}\#*_@&%/\\]  # figures, emoji and markup
    | [\p{Ps}\p{Pe}"“”—–…]  # brackets, quotes and dashes, which corpora lack or spell otherwise
    | \s{2,} | [^\S\ ]  # any whitespace but a single space""",
    regex.VERBOSE | regex.V1,
)
_COMMAND_OPTION = regex.compile(r"(?<![^\s\p{Han}])--?[A-Za-z][A-Za-z0-9-]*")
_URL_SCHEME = regex.compile(r"(?r)[A-Za-z][A-Za-z0-9+]*(?=://)")
_NAME = regex.compile(rf"(?<![\w'’])(?!I\b){LETTER}*\p{{Lu}}{LETTER}*", regex.V1)
_FIRST_WORD = regex.compile(r"\W*(\w\p{Ll}*?)(?:n['’]t)?\b")  # which has a capital anyway
_CHINESE_CHARACTER = regex.compile(r"[\p{Han}\u3000-\u303f\uff00-\uffef]")
_INSIDE_WORD = regex.compile(rf"(?<={LETTER}){LETTER}", regex.V1)
_PROTECTED_RUN = regex.compile(rb"\x01+")
_links = LinkifyIt(options={"fuzzy_link": True})


def _addresses(text: str) -> Iterator[Span]:
    """URLs and e-mail addresses."""
    yield from (match.span() for match in _URL_SCHEME.finditer(text))
    if "@" in text or "/" in text:  # the finder is slow, and a bare host is protected as a dotted name
        # It expects a space before an address, which Chinese doesn't have.
        links = _links.match(_CHINESE_CHARACTER.sub(" ", text)) or ()
        yield from ((link.index, link.last_index) for link in links)


def _occurrences(term: str, text: str) -> Iterator[Span]:
    """Where a term is in the text, as whole words with any whitespace between them."""
    words = term.split()
    if words and all(word in text for word in words):
        for match in regex.finditer(r"\s+".join(map(regex.escape, words)), text, overlapped=True):
            if not any(_INSIDE_WORD.match(text, offset) for offset in match.span()):
                yield match.span()


def _names(sentence: Sentence, tokenizer: Tokenizer) -> Iterator[Span]:
    """Latin words in Chinese. In English, words with a capital; the first word counts only if it is rare."""
    if sentence.chinese:
        return (match.span() for match in LATIN_WORDS.finditer(sentence.text))
    first_word = _FIRST_WORD.match(sentence.text)
    start = 0
    if first_word and not is_rare(first_word[1], tokenizer):
        start = first_word.end()
    return (match.span() for match in _NAME.finditer(sentence.text, start))


class Protection:
    """Says which characters of one passage are protected. Call `add` for a sentence before asking about it."""

    def __init__(self, passage: Passage, options: CorrectionOptions, tokenizer: Tokenizer) -> None:
        self._passage, self._options, self._tokenizer = passage, options, tokenizer
        self._protected = bytearray(len(passage.text) + 1)  # 1 for each protected character
        self._protect(passage.fixed)
        for pattern in (_NOT_PROSE, _COMMAND_OPTION):
            self._protect(match.span() for match in pattern.finditer(passage.text))
        for term in options.protect:
            self._protect(_occurrences(term, passage.text))

    def _protect(self, spans: Iterable[Span], offset: int = 0) -> None:
        for start, end in spans:
            self._protected[offset + start : offset + end] = b"\1" * (end - start)

    def add(self, sentence: Sentence) -> None:
        """Protects a sentence's addresses and names, and the letters that the model's vocabulary lacks."""
        text, offset = sentence.text, sentence.part.start
        self._protect(_addresses(text), offset)
        for index, character in enumerate(text):
            if character.isalpha() and self._tokenizer.lacks(character):
                self._protected[offset + index] = 1
        if not self._options.edit_names:
            self._protect(_names(sentence, self._tokenizer), offset)

    def spans(self, sentence: Sentence) -> list[Span]:
        """The protected runs of a sentence that are more than whitespace, with offsets into it."""
        runs = _PROTECTED_RUN.finditer(self._protected[sentence.part.start : sentence.part.end])
        return [run.span() for run in runs if sentence.text[run.start() : run.end()].strip()]

    def allows(self, edit: Edit, sentence: Sentence) -> bool:
        """Whether an edit, with offsets into the sentence, spares protected text, markup, and the words at a cut."""
        edit = edit.moved(sentence.part.start)
        protected = self._protected
        if any(protected[edit.start : edit.end]) or _NOT_PROSE.search(edit.replacement):
            return False
        # Between protected characters, an insertion would split something, and a deletion join two figures or names.
        between_protected = protected[edit.start - 1] and protected[edit.end]
        if between_protected and (edit.start == edit.end or not edit.replacement):
            return False
        return not sentence.part.touches_cut(edit) and not self._passage.breaks_markup(edit)
