"""Values that stand where a reference is expected, and are not one sentence: lists, flags and missing values."""

import ast
import json
import re
import warnings

from ...errors import InputError
from ...text.distance import alike
from ..records import NO_ERROR, NOT_SENTENCES

_FLAG = re.compile(r"[-+]?\d+([.,]\d+)?|true|false|yes|no|y|n|是|否|对|错", re.IGNORECASE)
_MISSING = frozenset({"NA", "N/A", "#N/A", "<NA>", "nan", "NaN", "None", "null", "NULL", "\\N"})
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_STRINGS = re.compile(rf"(?:\s*+(?:{_STRING})\s*+,?)*+\s*")  # numpy writes no commas
_LIKE_A_LIST = re.compile(r"""\[\s*\]|\[\s*['"{].*['"}]\s*(,\s*\w*)?\]|\(['"].*['"],(\s*['"].*['"])?\)""", re.DOTALL)


def is_flag(text: str) -> bool:
    """Whether a text is a number, or a yes or no."""
    return bool(_FLAG.fullmatch(text))


def could_correct(source: str, cell: str) -> bool:
    """Whether a cell is an annotator's marker or resembles the source. A list is judged by its start."""
    text = cell[: 2 * len(source)] if cell.startswith(("[", "(")) else cell
    return alike(source, text) or cell == NO_ERROR or cell in NOT_SENTENCES


def _parse_string(literal: str) -> str:
    is_json = literal.startswith('"') and "\\x" not in literal
    return json.loads(literal) if is_json else ast.literal_eval(literal)


def _parse_list(text: str) -> list[str]:
    """A list of strings, as JSON, Python or numpy writes one. Any other text raises ValueError or SyntaxError."""
    if not _STRINGS.fullmatch(text[1:-1]):
        raise ValueError("not a list of strings")
    with warnings.catch_warnings(action="ignore"):  # about escapes that Python doesn't know
        strings = [_parse_string(literal) for literal in re.findall(_STRING, text)]
    "".join(strings).encode()  # an escape may be half of a character
    return strings


def references_in(cell: str, source: str, place: str) -> list[str]:
    """A cell's references: none if it is empty or a missing value such as NaN, a list's items, or else its text.

    `source` is the row's source, and `place` starts an error's message.
    """
    if not cell or (cell in _MISSING and not alike(source.lower(), cell.lower())):
        return []
    if cell == source or not _LIKE_A_LIST.fullmatch(cell):
        return [cell]
    if _LIKE_A_LIST.fullmatch(source):
        raise InputError(f"{place}: the source is a list, not a sentence: {source[:40]!r}")
    try:
        return [text.strip() for text in _parse_list(cell) if text.strip()]
    except ValueError, SyntaxError:
        raise InputError(f"{place}: a list of references must hold only strings: {cell[:40]!r}") from None
