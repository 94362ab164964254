"""The form in which models see text: NFC, without soft hyphens and other characters that have no shape.

Two strings that look the same then get the same correction, however they were typed or saved.
"""

import unicodedata

import regex
from rapidfuzz.distance import Postfix, Prefix

from .edits import Edit
from .projection import Projection

# Soft hyphens, zero-width spaces and joiners, byte order marks, direction marks and the like.
_FORMATTING = "\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff"
# Variation selectors and tags choose a form of the character before them, and so belong to it.
_SELECTORS = "\ufe00-\ufe0f\U000e0000-\U000e01ef"
INVISIBLE = f"[{_FORMATTING}{_SELECTORS}]"  # a pattern that the `tokenizers` library reads too

_INVISIBLE = regex.compile(INVISIBLE)
_COMBINING = rf"[\p{{M}}\p{{NFC_QC=M}}{_SELECTORS}]"
# The runs that can be normalised one by one: a character with its accents, or any other that may change.
_CLUSTER = regex.compile(rf"\S?(?:[{_FORMATTING}]*+{_COMBINING})+|[{_FORMATTING}]+|[\p{{NFC_QC=N}}]")


def normalise(text: str) -> str:
    """The text in NFC, without invisible characters."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


class Normalised(Projection):
    """`text` is `normalise(source)`."""

    def __init__(self, source: str) -> None:
        changes = []
        if normalise(source) != source:
            for cluster in _CLUSTER.finditer(source):
                normal = normalise(cluster[0])
                if normal != cluster[0]:
                    changes.append(Edit(cluster.start(), cluster.end(), normal))
        super().__init__(source, changes)

    def source_edit(self, edit: Edit) -> Edit:
        """An edit of `text` as an edit of the source. Letters that it keeps at its ends keep the source's bytes."""
        start, end = self.source_span(edit.start, edit.end)
        old, new = self.text[edit.start : edit.end], edit.replacement
        if self.source[start:end] != old:
            head = Prefix.similarity(old, new)
            tail = Postfix.similarity(old[head:], new[head:])
            before = self.source[slice(*self.source_span(edit.start, edit.start + head))]
            after = self.source[slice(*self.source_span(edit.end - tail, edit.end))]
            spliced = before + new[head : len(new) - tail] + after
            if normalise(spliced) == new:  # it isn't if the edit parts two accents of one letter
                new = spliced
        return Edit(start, end, new, edit.confidence)
