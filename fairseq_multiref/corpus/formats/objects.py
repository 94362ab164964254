"""JSON and JSON Lines, FCGEC's and YACLC's among them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ...errors import InputError
from ..records import Record
from ..text import alike
from .cells import Lines, numbered
from .fcgec import corrections
from .fields import Columns, Fields, choose

Entry = tuple[str, str | None, Any]  # a place for messages, the key that it was filed under, and a JSON value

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


def _entries(value: Any, place: str) -> Iterable[Entry]:
    """A value is a record, or holds them: in a list, under their ids, or in a list under some key."""
    if isinstance(value, dict) and value:
        if all(isinstance(entry, dict) for entry in value.values()):
            return ((f"{place}: record {key!r}", key, entry) for key, entry in value.items())
        if not any(isinstance(entry, str) for entry in value.values()) and len(value) == 1:
            (value,) = value.values()
    if isinstance(value, list):
        return ((f"{place}: record {number}", None, entry) for number, entry in enumerate(value, 1))
    return [(place, None, value)]


def _columns(entry: dict[str, Any], fields: Fields, place: str) -> Columns:
    names, values = list(entry), list(entry.values())
    if {"source", "text", "edits"} <= entry.keys() and not fields.references:  # from `multiref correct --json`
        fields = replace(fields, references=["text"])
    columns = choose(names, fields, place)
    if not columns.references and isinstance(source := values[columns.source], str):
        for at, value in enumerate(values):
            texts = value if isinstance(value, list) else [value]
            if at != columns.source and any(isinstance(text, str) and alike(source, text) for text in texts):
                raise InputError(f"{place}: {names[at]!r} may hold references; if so, give --reference-field")
    return columns


def _texts(value: Any) -> list[Any]:
    """YACLC wraps each reference in an object."""
    if not isinstance(value, list):
        return [] if value is None else [value]
    return [item.get("correction") if isinstance(item, dict) else item for item in value]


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
        references = [text for at in columns.references for text in _texts(values[at])]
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


def read_json(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    return _records(_entries(parse_json("\n".join(map(str.strip, lines)), name), name), fields)


def read_json_lines(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    values = ((parse_json(line, name, number), f"{name}:{number}") for number, line in numbered(lines))
    return _records((entry for value, place in values for entry in _entries(value, place)), fields)
