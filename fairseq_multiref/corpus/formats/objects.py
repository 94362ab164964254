"""Corpora in JSON and JSON Lines, which include FCGEC, YACLC and chats."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from ...errors import InputError
from ...text.distance import alike
from ..records import Record
from .cells import Lines, numbered
from .chats import CHAT_KEYS, chat_sources, parse_chat
from .fcgec import corrections
from .fields import REFERENCE_NAME, Columns, Fields, columns_by_name
from .values import is_flag, references_in

logger = logging.getLogger(__name__)

# What should be one record: its place for messages, the id that it is filed under if any, and its JSON value.
Entry = tuple[str, str | None, Any]

_FLAG_VALUES = (0, 1, "0", "1", "true", "false", "True", "False")
_OUTPUT_NAME = re.compile("hyp|prediction|output", re.IGNORECASE)  # references, unless another key may hold them
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Builds an object, and refuses a repeated key. json would silently keep the last of two records with one id."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated!r} occurs twice")
    return entries


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def parse_json(text: str, name: str, line: int | None = None) -> Any:
    """The JSON value in `text`, which is the file `name` or the `line` of it with this number. Raises InputError."""
    try:
        value = _DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()  # an escape may be half of a character
    except (ValueError, RecursionError) as error:
        line_number = line or getattr(error, "lineno", None)
        place = f"{name}:{line_number}" if line_number else name
        expected = "a JSON object on one line" if line else "JSON"
        raise InputError(f"{place}: not {expected}: {getattr(error, 'msg', error)}") from None
    return value


def _chat_key(entry: Any) -> str | None:
    """The key of an object's turns, if it is a chat and has no references beside them."""
    if not isinstance(entry, dict):
        return None
    for key in CHAT_KEYS:
        turns = entry.get(key)
        if not (isinstance(turns, list) and turns and isinstance(turns[0], dict)):
            continue
        if "role" in turns[0] or "from" in turns[0]:
            has_references = any(map(REFERENCE_NAME.fullmatch, entry))
            return None if has_references else key
    return None


def entries_of(value: Any, place: str) -> Iterable[Entry]:
    """The records in a JSON value. It is one, or holds them: in a list, under their ids, or in a list under one key."""
    if isinstance(value, dict) and value and not _chat_key(value):
        if all(isinstance(entry, dict) for entry in value.values()):
            return ((f"{place}: record {key!r}", key, entry) for key, entry in value.items())
        if len(value) == 1:
            [inner] = value.values()
            if not isinstance(inner, str):
                value = inner
    if isinstance(value, list):
        return ((f"{place}: record {number}", None, entry) for number, entry in enumerate(value, 1))
    return [(place, None, value)]


def _resembles(source: str, value: Any) -> bool:
    """Whether a JSON value, or an item of it, could be a correction of the source."""
    texts = value if isinstance(value, list) else [value]
    return any(isinstance(text, str) and alike(source, text) for text in texts)


def _find_keys(entry: dict[str, Any], fields: Fields, place: str) -> Columns:
    """Which of an object's values are its id, source and references. Names say so, and the values must agree."""
    names, values = list(entry), list(entry.values())
    if {"source", "text", "edits"} <= entry.keys() and not fields.references:  # from `multiref correct --json`
        fields = replace(fields, references=["text"])
    columns = columns_by_name(names, fields, place)
    source = values[columns.source]
    if fields.references or not isinstance(source, str):
        return columns
    has_sure_references = not all(_OUTPUT_NAME.match(names[index]) for index in columns.references)
    references = []
    for index, (name, value) in enumerate(entry.items()):
        if index in columns.references:
            if value in _FLAG_VALUES and not is_flag(source):
                logger.info(f"{place}: {name!r} holds a flag, and is not read")
            else:
                references.append(index)
        elif index not in (columns.source, columns.id) and name != "m2" and _resembles(source, value):
            if not has_sure_references:
                raise InputError(f"{place}: {name!r} may hold references; if so, give --reference-field")
            logger.info(f"{place}: {name!r} is not read; if it holds references, give --reference-field")
    return replace(columns, references=references)


def _references_of(value: Any, source: str, place: str) -> list[Any]:
    """The references in one key's value. The caller checks that they are strings."""
    if isinstance(value, list):  # YACLC wraps each reference in an object
        return [item.get("correction") if isinstance(item, dict) else item for item in value]
    if isinstance(value, str) and value.startswith("["):  # a list that has been a table's cell
        return references_in(value, source, place)
    return [] if value is None else [value]


def _records(entries: Iterable[Entry], fields: Fields) -> Iterator[Record]:
    columns_by_keys: dict[tuple[str, ...], Columns] = {}  # worked out once for all objects with the same keys
    for number, (place, record_id, entry) in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise InputError(f'{place}: expected {{"source": "...", "references": ["...", ...]}}')
        keys, values = tuple(entry), list(entry.values())
        if keys not in columns_by_keys:
            columns_by_keys[keys] = _find_keys(entry, fields, place)
        columns = columns_by_keys[keys]

        source, m2 = values[columns.source], entry.get("m2")
        if not isinstance(source, str) or not (source.strip() or m2):
            raise InputError(f"{place}: the source is empty, or not a string")
        references = []
        for index in columns.references:
            references += _references_of(values[index], source, place)
        if "operation" in entry and not columns.references:  # FCGEC
            try:
                references = corrections(source, entry["operation"])
            except ValueError as error:
                raise InputError(f"{place}: {error}") from None
        if not all(isinstance(text, str) for text in [*references, m2 or ""]):
            raise InputError(f"{place}: a reference is not a string")
        if record_id is None:
            record_id = str(number if columns.id is None else values[columns.id])
        yield Record(record_id, source.strip(), tuple(map(str.strip, references)), m2, entry.get("miscounted") is True)


def _chat_records(entries: Iterable[Entry], name: str, fields: Fields) -> Iterator[Record]:
    ids, chats = [], []
    for number, (place, record_id, entry) in enumerate(entries, 1):
        chat_key = _chat_key(entry)
        if not chat_key:
            raise InputError(f"{place}: expected a chat like the first record, with {' or '.join(CHAT_KEYS)}")
        if fields.id and fields.id not in entry:
            raise InputError(f"{place}: no field {fields.id!r}")
        ids.append(record_id or str(entry.get(fields.id or "id", number)))
        chats.append(parse_chat(entry[chat_key], place))
    for record_id, source, chat in zip(ids, chat_sources(chats, name), chats, strict=True):
        if not source:
            raise InputError(f"{name}: record {record_id}: the source is empty")
        yield Record(record_id, source, () if chat.answer is None else (chat.answer,))


def _read_entries(entries: Iterator[Entry], name: str, fields: Fields) -> Iterator[Record]:
    """The first entry tells whether the file holds chats."""
    first = next(entries, None)
    if first is None:
        return iter(())
    _, _, first_value = first
    all_entries = chain([first], entries)
    if _chat_key(first_value) and not fields.source:
        return _chat_records(all_entries, name, fields)
    return _records(all_entries, fields)


def read_json(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads a file that is one JSON value."""
    value = parse_json("\n".join(map(str.strip, lines)), name)
    return _read_entries(iter(entries_of(value, name)), name, fields)


def read_json_lines(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads a file with a JSON value on each line."""

    def entries() -> Iterator[Entry]:
        for number, line in numbered(lines):
            yield from entries_of(parse_json(line, name, number), f"{name}:{number}")

    return _read_entries(entries(), name, fields)
