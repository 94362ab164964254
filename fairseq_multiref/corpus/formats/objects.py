"""JSON and JSON Lines, FCGEC's, YACLC's and chats among them."""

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
from .fields import REFERENCE_NAME, Columns, Fields, choose
from .values import is_flag, references_in

logger = logging.getLogger(__name__)

Entry = tuple[str, str | None, Any]  # a place for messages, the key that it was filed under, and a JSON value

_FLAGS = (0, 1, "0", "1", "true", "false", "True", "False")
_OUTPUT_NAME = re.compile("hyp|prediction|output", re.IGNORECASE)  # references, unless another key may hold them
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """json would keep the last of two records with one id."""
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} occurs twice")
    return entries


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def parse_json(text: str, name: str, line: int | None = None) -> Any:
    """`line` is the text's number, if it is one line of the file."""
    try:
        value = _DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()  # an escape may be half of a character
    except (ValueError, RecursionError) as error:
        at, cause = line or getattr(error, "lineno", None), getattr(error, "msg", error)
        expected = "a JSON object on one line" if line else "JSON"
        raise InputError(f"{name}{f':{at}' if at else ''}: not {expected}: {cause}") from None
    return value


def _chat_key(entry: Any) -> str | None:
    """The key of an object's turns, if it is a chat and has no references beside them."""
    if isinstance(entry, dict):
        for key in CHAT_KEYS:
            turns = entry.get(key)
            if isinstance(turns, list) and turns and isinstance(turns[0], dict) and {"role", "from"} & turns[0].keys():
                return None if any(map(REFERENCE_NAME.fullmatch, entry)) else key
    return None


def entries_of(value: Any, place: str) -> Iterable[Entry]:
    """A value is a record, or holds them: in a list, under their ids, or in a list under some key."""
    if isinstance(value, dict) and value and not _chat_key(value):
        if all(isinstance(entry, dict) for entry in value.values()):
            return ((f"{place}: record {key!r}", key, entry) for key, entry in value.items())
        if not any(isinstance(entry, str) for entry in value.values()) and len(value) == 1:
            (value,) = value.values()
    if isinstance(value, list):
        return ((f"{place}: record {number}", None, entry) for number, entry in enumerate(value, 1))
    return [(place, None, value)]


def _resembles(source: str, value: Any) -> bool:
    texts = value if isinstance(value, list) else [value]
    return any(isinstance(text, str) and alike(source, text) for text in texts)


def _columns(entry: dict[str, Any], fields: Fields, place: str) -> Columns:
    names, values = list(entry), list(entry.values())
    if {"source", "text", "edits"} <= entry.keys() and not fields.references:  # from `multiref correct --json`
        fields = replace(fields, references=["text"])
    columns = choose(names, fields, place)
    if fields.references or not isinstance(source := values[columns.source], str):
        return columns
    references = []
    for at, value in enumerate(values):
        if at in columns.references and value in _FLAGS and not is_flag(source):
            logger.info(f"{place}: {names[at]!r} holds a flag, and is not read")
        elif at in columns.references:
            references.append(at)
        elif at not in (columns.source, columns.id) and names[at] != "m2" and _resembles(source, value):
            if all(_OUTPUT_NAME.match(names[chosen]) for chosen in columns.references):
                raise InputError(f"{place}: {names[at]!r} may hold references; if so, give --reference-field")
            logger.info(f"{place}: {names[at]!r} is not read; if it holds references, give --reference-field")
    return replace(columns, references=references)


def _texts(value: Any, source: str, place: str) -> list[Any]:
    """YACLC wraps each reference in an object. A string may hold a list, if it has been a table's cell."""
    if isinstance(value, list):
        return [item.get("correction") if isinstance(item, dict) else item for item in value]
    if isinstance(value, str) and value.startswith("["):
        return references_in(value, source, place)
    return [] if value is None else [value]


def _records(entries: Iterable[Entry], fields: Fields) -> Iterator[Record]:
    shapes: dict[tuple[str, ...], Columns] = {}
    for number, (place, key, entry) in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise InputError(f'{place}: expected {{"source": "...", "references": ["...", ...]}}')
        if (names := tuple(entry)) not in shapes:
            shapes[names] = _columns(entry, fields, place)
        columns, values = shapes[names], list(entry.values())
        source, m2 = values[columns.source], entry.get("m2")
        if not isinstance(source, str) or not (source.strip() or m2):
            raise InputError(f"{place}: the source is empty, or not a string")
        references = [text for at in columns.references for text in _texts(values[at], source, place)]
        if "operation" in entry and not columns.references:
            try:
                references = corrections(source, entry["operation"])
            except ValueError as error:
                raise InputError(f"{place}: {error}") from None
        if not all(isinstance(text, str) for text in [*references, m2 or ""]):
            raise InputError(f"{place}: a reference is not a string")
        if key is None:
            key = str(number if columns.id is None else values[columns.id])
        yield Record(key, source.strip(), tuple(map(str.strip, references)), m2, entry.get("miscounted") is True)


def _chat_records(entries: Iterable[Entry], name: str, fields: Fields) -> Iterator[Record]:
    ids, chats = [], []
    for number, (place, key, entry) in enumerate(entries, 1):
        if not (chat_key := _chat_key(entry)):
            raise InputError(f"{place}: expected a chat like the first record, with {' or '.join(CHAT_KEYS)}")
        if fields.id and fields.id not in entry:
            raise InputError(f"{place}: no field {fields.id!r}")
        ids.append(key or str(entry.get(fields.id or "id", number)))
        chats.append(parse_chat(entry[chat_key], place))
    for key, source, chat in zip(ids, chat_sources(chats, name), chats, strict=True):
        if not source:
            raise InputError(f"{name}: record {key}: the source is empty")
        yield Record(key, source, () if chat.answer is None else (chat.answer,))


def _read_entries(entries: Iterator[Entry], name: str, fields: Fields) -> Iterator[Record]:
    """The first entry tells whether the file holds chats."""
    if (first := next(entries, None)) is None:
        return iter(())
    if _chat_key(first[2]) and not fields.source:
        return _chat_records(chain([first], entries), name, fields)
    return _records(chain([first], entries), fields)


def read_json(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    return _read_entries(iter(entries_of(parse_json("\n".join(map(str.strip, lines)), name), name)), name, fields)


def read_json_lines(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    values = ((parse_json(line, name, number), f"{name}:{number}") for number, line in numbered(lines))
    return _read_entries((entry for value, place in values for entry in entries_of(value, place)), name, fields)
