"""Which field of a JSON file, or column of a table, holds a system's output. It is often saved beside the gold."""

import re
from collections.abc import Sequence
from typing import Any

from ..corpus.formats.cells import MOST_TITLE_ROWS, SAMPLE, Lines, is_header, most, numbered, split_rows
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
    entries = [entry for document in documents for _, _, entry in entries_of(document, name) if isinstance(entry, dict)]
    keys = dict.fromkeys(key for entry in entries for key in entry)
    return {key: [entry.get(key) for entry in entries] for key in keys}


def _table_values(lines: Lines, name: str) -> Values:
    """Empty if there is no header. A column without a name of its own goes by its number."""
    rows = [cells for _, cells in split_rows(lines, name, table_separator(lines, Fields()))]
    header = next((row for row in rows[: MOST_TITLE_ROWS + 1] if len(row) > 1 and is_header(row, Fields())), None)
    if header is None:
        return {}
    body = [row for row in rows[rows.index(header) :] if row != header]
    values: Values = {}
    for at in range(max(map(len, rows))):
        column = [row[at] if at < len(row) else "" for row in body]
        title = header[at] if at < len(header) else ""
        if title and title not in values:
            values[title] = column
        elif any(column):
            values[str(at + 1)] = column
    return values


def _holds_numbers(values: Sequence[Any]) -> bool:
    filled = [str(value) for value in values if value not in (None, "")]
    return bool(filled) and all(map(_NUMBER.fullmatch, filled))


def _holds_labels(values: Sequence[Any]) -> bool:
    """Single ASCII words, such as a domain or a model's name."""
    return any(values) and all(str(value).isascii() and " " not in str(value) for value in values)


def _resembles(values: Sequence[Any], sources: Sequence[Any]) -> bool:
    return most(alike(str(value), str(source)) for value, source in zip(values[:SAMPLE], sources, strict=False))


def _candidates(values: Values) -> list[str]:
    """The fields that could hold the output."""
    sources = ["source"] if "source" in values else list(filter(SOURCE_NAME.fullmatch, values))
    ignored = {*sources, *_METADATA, *filter(ID_NAME.fullmatch, values)}
    if "correction" in values:
        ignored.add("operation")  # an FCGEC submission, made from a file that has the answers
    texts = [field for field in values if field not in ignored and not _holds_numbers(values[field])]
    if any(map(_OUTPUT_NAME.fullmatch, texts)):
        unknown = [field for field in texts if not (_GOLD_NAME.fullmatch(field) or REFERENCE_NAME.fullmatch(field))]
        rivals = [field for field in unknown if any(_resembles(values[field], values[source]) for source in sources)]
        return [field for field in texts if _OUTPUT_NAME.fullmatch(field) or field in rivals]
    if any(map(_GOLD_NAME.fullmatch, texts)):
        return texts  # beside the gold, even what looks nothing like a correction may be a poor system's output
    return [field for field in texts if REFERENCE_NAME.fullmatch(field) or not _holds_labels(values[field])]


def field_values(lines: Lines, name: str, format: str) -> Values:
    """Empty for a file without named fields."""
    if format in ("json", "jsonl"):
        return _json_values(lines, name, one_per_line=format == "jsonl")
    if format in ("table", "para", "tsv", "csv"):
        return _table_values(lines, name)
    return {}


def has_source_field(values: Values) -> bool:
    """A chat has none: its source is inside a turn, and a key named "source" tells where the chat came from."""
    return any(map(SOURCE_NAME.fullmatch, values)) and values.keys().isdisjoint(CHAT_KEYS)


def output_field(values: Values, name: str) -> str | None:
    """The field to read, or None if the corpus reader can only take the right one. Raises InputError if in doubt."""
    candidates = _candidates(values)
    if len(candidates) > 1:
        listed = " or ".join(map(repr, candidates[:5]))
        raise InputError(f"{name}: the hypotheses could be in {listed}; give --hyp-field, or remove the other fields")
    if candidates and not _GOLD_NAME.fullmatch(candidates[0]):
        return candidates[0]
    return None
