"""Which field of a JSON file, or column of a table, holds a system's output. It is often saved beside the gold."""

import re
from collections.abc import Sequence
from typing import Any

from ..corpus.formats.cells import MAX_TITLE_ROWS, SAMPLE_ROWS, Lines, at_least_half, is_header, numbered, split_rows
from ..corpus.formats.chats import CHAT_KEYS
from ..corpus.formats.fields import ID_NAME, REFERENCE_NAME, SOURCE_NAME, Fields
from ..corpus.formats.objects import entries_of, parse_json
from ..corpus.formats.separators import table_separator
from ..errors import InputError
from ..text.distance import alike

Values = dict[str, list[Any]]  # each field's values, by its name

_OUTPUT_NAME = re.compile(
    r"((model|system|sys)[ _-]?)?(pred|predict|predicted|prediction|hyp|hypo|hypothesis|hypotheses|generated)s?"
    r"([ _-]?(text|sentence|output))?[ _-]?\d*|(model|system|sys)[ _-]?outputs?|generations?|预测|预测结果",
    re.IGNORECASE,
)
_GOLD_NAME = re.compile(
    r"(ref|reference|target|tgt|trg|gold|label|ground[ _-]?truth|expected|answer|参考答案|答案|sentence_anno|operation"
    r"|message|conversation)s?([ _-]?(text|sentence|output))?[ _-]?\d*",
    re.IGNORECASE,
)
# What our own files and FCGEC's keep beside a sentence.
_METADATA = {"m2", "edits", "error_type", "version"}
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?|true|false", re.IGNORECASE)


def _json_values(lines: Lines, name: str, one_per_line: bool) -> Values:
    if one_per_line:
        documents = [parse_json(line, name, number) for number, line in numbered(lines)]
    else:
        documents = [parse_json("\n".join(map(str.strip, lines)), name)]
    entries = []
    for document in documents:
        entries += [entry for _, _, entry in entries_of(document, name) if isinstance(entry, dict)]
    keys = dict.fromkeys(key for entry in entries for key in entry)
    return {key: [entry.get(key) for entry in entries] for key in keys}


def _table_values(lines: Lines, name: str) -> Values:
    """A table's columns, or none if it has no header. A column without a name of its own goes by its number."""
    rows = [cells for _, cells in split_rows(lines, name, table_separator(lines, Fields()))]
    header = next((row for row in rows[: MAX_TITLE_ROWS + 1] if len(row) > 1 and is_header(row, Fields())), None)
    if header is None:
        return {}
    body = [row for row in rows[rows.index(header) :] if row != header]
    values: Values = {}
    for index in range(max(map(len, rows))):
        column = [row[index] if index < len(row) else "" for row in body]
        title = header[index] if index < len(header) else ""
        if title and title not in values:
            values[title] = column
        elif any(column):
            values[str(index + 1)] = column
    return values


def _holds_numbers(values: Sequence[Any]) -> bool:
    filled = [str(value) for value in values if value not in (None, "")]
    return bool(filled) and all(map(_NUMBER.fullmatch, filled))


def _holds_labels(values: Sequence[Any]) -> bool:
    """Whether the values are single ASCII words, such as a domain or a model's name."""
    return any(values) and all(str(value).isascii() and " " not in str(value) for value in values)


def _resembles(values: Sequence[Any], sources: Sequence[Any]) -> bool:
    """Whether most of the values could be corrections of their sources."""
    return at_least_half(
        alike(str(value), str(source)) for value, source in zip(values[:SAMPLE_ROWS], sources, strict=False)
    )


def _candidates(values: Values) -> list[str]:
    """The fields that could hold the output."""
    source_fields = ["source"] if "source" in values else [field for field in values if SOURCE_NAME.fullmatch(field)]
    ignored = {*source_fields, *_METADATA, *(field for field in values if ID_NAME.fullmatch(field))}
    if "correction" in values:
        ignored.add("operation")  # an FCGEC submission, made from a file that has the answers
    text_fields = [field for field in values if field not in ignored and not _holds_numbers(values[field])]

    def looks_like_another_system(field: str) -> bool:
        if _GOLD_NAME.fullmatch(field) or REFERENCE_NAME.fullmatch(field):
            return False
        return any(_resembles(values[field], values[source]) for source in source_fields)

    if any(_OUTPUT_NAME.fullmatch(field) for field in text_fields):
        return [field for field in text_fields if _OUTPUT_NAME.fullmatch(field) or looks_like_another_system(field)]
    if any(_GOLD_NAME.fullmatch(field) for field in text_fields):
        return text_fields  # beside the gold, even what looks nothing like a correction may be a poor system's output
    return [field for field in text_fields if REFERENCE_NAME.fullmatch(field) or not _holds_labels(values[field])]


def field_values(lines: Lines, name: str, format: str) -> Values:
    """Each field's values in a file of this `format`. It is empty for a file without named fields."""
    if format in ("json", "jsonl"):
        return _json_values(lines, name, one_per_line=format == "jsonl")
    if format in ("table", "para", "tsv", "csv"):
        return _table_values(lines, name)
    return {}


def has_source_field(values: Values) -> bool:
    """Whether a field holds the sources.

    A chat has no such field: its source is inside a turn, and a key named "source" tells where the chat came from.
    """
    return any(map(SOURCE_NAME.fullmatch, values)) and values.keys().isdisjoint(CHAT_KEYS)


def output_field(values: Values, name: str) -> str | None:
    """The field that holds the output. Raises InputError if several could.

    None leaves the choice to the corpus reader, in a file whose only corrections are those that it reads as references.
    """
    candidates = _candidates(values)
    if len(candidates) > 1:
        listed = " or ".join(map(repr, candidates[:5]))
        raise InputError(f"{name}: the hypotheses could be in {listed}; give --hyp-field, or remove the other fields")
    if candidates and not _GOLD_NAME.fullmatch(candidates[0]):
        return candidates[0]
    return None
