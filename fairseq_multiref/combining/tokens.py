"""A source sentence as tokens, in which outputs of any tokenization can be compared, and the way back to its text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from ..text import english
from ..text.edits import Edit, apply_edits
from ..text.normalising import normalise

# What Moses and the Penn Treebank's tokenizers write for some characters.
_ESCAPES = {
    " @-@ ": "-",
    "&apos;": "'",
    "&quot;": '"',
    "&lt;": "<",
    "&gt;": ">",
    "&#91;": "[",
    "&#93;": "]",
    "&#124;": "|",
    "&amp;": "&",
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
}
_TREEBANK_QUOTES = ("``", "''")
_MISSING_SPACE = regex.compile(r"[,;:!?]\p{L}|\.\p{Lu}\p{Ll}")
# Any space beside punctuation, but for those whose lack is an error.
_TOKENIZERS_SPACE = regex.compile(r"(?:[,;:!?] (?=\p{L})|\. (?=\p{Lu}\p{Ll}))(*SKIP)(*FAIL)| (?=[^\w ])|(?<=[^\w ]) ")
# A character with its accents, or a space between Latin words. One between single letters comes from a tokenizer.
_CHINESE_TOKEN = regex.compile(r"\S\p{M}*|(?<=[A-Za-z]{2}) (?=[A-Za-z])|(?<=[A-Za-z]) (?=[A-Za-z]{2})")


class _Run(NamedTuple):
    """Edits side by side: the tokens from `start` to `end` become the joined tokens of `replacement`."""

    start: int
    end: int
    replacement: str


class TokenizedSource(ABC):
    """`text` is the source as the user wrote it, and `spans` are its tokens' places there.

    Votes are held on `joined`, in which each of the normalised `tokens` is followed by `separator`.
    """

    separator: str

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = self._visible_tokens(text)
        self.tokens = self.tokenize(text)
        self.joined = self.join(self.tokens)
        self.offsets = [0, *accumulate(len(token + self.separator) for token in self.tokens)]

    @abstractmethod
    def _find_tokens(self, text: str) -> list[tuple[int, int]]: ...

    @abstractmethod
    def bare(self, joined: str) -> str:
        """Joined tokens without the spaces that depend on the tokenizer, for comparing."""

    @abstractmethod
    def _text_edits(self, runs: Sequence[_Run]) -> list[Edit]:
        """The runs as edits of `text`, spaced in its style."""

    def _visible_tokens(self, text: str) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self._find_tokens(text) if normalise(text[start:end])]

    def _normalised(self, token: str) -> str:
        return normalise(token)

    def tokenize(self, output: str) -> list[str]:
        """The tokens of a correction of this source."""
        for escaped, character in _ESCAPES.items():
            if escaped not in self.text:
                output = output.replace(escaped, character)
        return [self._normalised(output[start:end]) for start, end in self._visible_tokens(output)]

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(token + self.separator for token in tokens)

    def _gap(self, index: int) -> str:
        """The whitespace between the token at `index` and the one before it."""
        if 0 < index < len(self.spans):
            return self.text[self.spans[index - 1][1] : self.spans[index][0]]
        return ""

    def corrected(self, edits: Sequence[Edit]) -> str:
        """The user's text with these edits of `joined`, which are in order. All else in it stays as it is."""
        if not edits:
            return self.text
        runs: list[_Run] = []
        for edit in edits:
            run = _Run(self.offsets.index(edit.start), self.offsets.index(edit.end), edit.replacement)
            if runs and runs[-1].end == run.start:
                previous = runs.pop()
                run = _Run(previous.start, run.end, previous.replacement + run.replacement)
            runs.append(run)
        return apply_edits(self.text, self._text_edits(runs))


class ChineseSource(TokenizedSource):
    """Tokens are characters, so it doesn't matter how a system segments its output."""

    separator = ""

    def _find_tokens(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in _CHINESE_TOKEN.finditer(text)]

    def bare(self, joined: str) -> str:
        return joined.replace(" ", "")

    def _text_edit(self, run: _Run) -> Edit:
        if run.start == run.end:
            place = self.spans[run.start - 1][1] if run.start > 0 else self.spans[0][0]
            return Edit(place, place, run.replacement)
        start, end = self.spans[run.start][0], self.spans[run.end - 1][1]
        if not run.replacement and self._gap(run.start):  # in segmented text, a deleted word leaves one space
            end += len(self._gap(run.end))
        return Edit(start, end, run.replacement)

    def _text_edits(self, runs: Sequence[_Run]) -> list[Edit]:
        return list(map(self._text_edit, runs))


class EnglishSource(TokenizedSource):
    """Tokens are words, clitics and punctuation marks. `tokenized` says whether the source sets them all apart."""

    separator = " "

    def __init__(self, text: str, tokenized: bool) -> None:
        super().__init__(text)
        self.tokenized = tokenized

    def _find_tokens(self, text: str) -> list[tuple[int, int]]:
        """A mark that lacks its space is one token with the next word, so that adding the space is an edit."""
        spans: list[tuple[int, int]] = []
        for start, end in english.token_spans(text):
            if spans and spans[-1] == (start - 1, start) and _MISSING_SPACE.match(text, start - 1):
                spans[-1] = start - 1, end
            else:
                spans.append((start, end))
        return spans

    def bare(self, joined: str) -> str:
        return _TOKENIZERS_SPACE.sub("", joined.rstrip())

    def _normalised(self, token: str) -> str:
        if token in _TREEBANK_QUOTES:
            return '"'
        return english.straighten(super()._normalised(token))

    def _spaces(self, runs: Sequence[_Run]) -> list[list[bool]]:
        """For each run, whether a space comes before each of its new tokens, and after the last."""
        tokens: list[str] = []  # of the corrected sentence
        places, done = [], 0
        for run in runs:
            tokens += self.tokens[done : run.start]
            first = len(tokens)
            tokens += run.replacement.split()
            places.append(slice(first, len(tokens) + 1))
            done = run.end
        tokens += self.tokens[done:]
        spaces = [index > 0 for index in range(len(tokens))] if self.tokenized else english.spaces_before(tokens)
        return [[*spaces, False][place] for place in places]

    def _respaced(self, run: _Run, spaces: list[bool]) -> Edit:
        old, new = self.tokens[run.start : run.end], run.replacement.split()
        before, after = self._gap(run.start), self._gap(run.end)
        gaps = [" " if space else "" for space in spaces]
        if not self.tokenized and "-" not in old:
            for index, token in enumerate(new):
                if token == "-":  # a hyphen, which some corpora set apart
                    gaps[index] = gaps[index + 1] = ""
        # The two ends keep the user's own whitespace. A word that replaces a word is spaced just as that was.
        if gaps[-1] and old:
            gaps[-1] = after or " "
        if gaps[0]:
            gaps[0] = before or " "
        if old and new and english.is_word(old[0]) and english.is_word(new[0]):
            gaps[0] = before
        if old and new and english.is_word(old[-1]) and english.is_word(new[-1]):
            word_follows = any(map(english.is_word, self.tokens[run.end : run.end + 1]))  # as "not" in "cannot"
            gaps[-1] = " " if word_follows and not after else after
        if "’" in self.text:
            new = [token.replace("'", "’") for token in new]
        start = self.spans[run.start - 1][1] if run.start > 0 else self.spans[0][0]
        end = self.spans[run.end][0] if run.end < len(self.spans) else self.spans[-1][1]
        return Edit(start, end, "".join(gap + token for gap, token in zip(gaps, [*new, ""], strict=True)))

    def _text_edits(self, runs: Sequence[_Run]) -> list[Edit]:
        return list(map(self._respaced, runs, self._spaces(runs), strict=True))
