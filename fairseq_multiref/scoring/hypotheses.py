"""Reading a system's output, in whatever form it was saved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..corpus.formats.chats import CHAT_KEYS
from ..corpus.m2 import Block, record_block
from ..corpus.readers import Fields, read_records, recognise
from ..errors import InputError
from ..files import read_lines
from .output_field import Values, field_values, has_source_field, output_field

FORMATS = ["lines", "para", "tsv", "csv", "st", "m2", "jsonl", "json", "log"]
_LOG_LINE = re.compile(r"([SDW])-(\d+)\t(.*)")


@dataclass
class Hypotheses:
    """`places` name each text in messages. `sources` and `blocks` are there if the file holds them."""

    name: str
    texts: list[str]
    places: list[str]
    sources: Sequence[str | None] = ()
    blocks: Sequence[Block] = ()


def _from_log(lines: list[str], name: str) -> Hypotheses:
    """The first D- line of each id, in order of id."""
    found: dict[str, dict[int, tuple[int, str]]] = {"S": {}, "D": {}, "W": {}}
    for number, line in enumerate(lines, 1):
        if match := _LOG_LINE.match(line):
            if match[1] == "S" and int(match[2]) in found["S"]:
                raise InputError(f"{name}:{number}: a second S-{match[2]}; the log holds more than one run")
            found[match[1]].setdefault(int(match[2]), (number, match[3]))
    keys = range(len(found["D"]))
    if missing := [key for key in keys if key not in found["D"]]:
        raise InputError(f"{name}: no line D-{missing[0]}; was the sentence skipped, or the run cut short?")
    # fairseq-interactive, which alone prints W- lines, shows its sources in pieces.
    shown = {} if found["W"] else {key: text for key, (_, text) in found["S"].items() if "<unk>" not in text}
    texts = [found["D"][key][1].partition("\t")[2] for key in keys]
    return Hypotheses(name, texts, [f"{name}:{found['D'][key][0]}" for key in keys], [shown.get(key) for key in keys])


def _from_lines(lines: list[str], name: str, expected: int) -> Hypotheses:
    """A blank line is an empty hypothesis, unless the others already make up the `expected` number."""
    rows = list(enumerate(lines, 1))
    while len(rows) > expected and not rows[-1][1].strip():
        rows.pop()
    if len(filled := [row for row in rows if row[1].strip()]) == expected:
        rows = filled
    return Hypotheses(name, [line for _, line in rows], [f"{name}:{number}" for number, _ in rows])


def _from_field(values: Values, field: str, name: str) -> Hypotheses:
    """JSON that holds the hypotheses alone, or beside a prompt or a chat."""
    if field not in values:
        raise InputError(f"{name}: no field {field!r} among {', '.join(values)[:200]}")
    places = [f"{name}: sentence {number}" for number in range(1, len(values[field]) + 1)]
    for place, text in zip(places, values[field], strict=True):
        if not isinstance(text, str):
            raise InputError(f"{place}: {field!r} is missing, or not a string")
    return Hypotheses(name, values[field], places)


def read_hypotheses(
    path: str | Path, expected: int, format: str | None = None, encoding: str | None = None, field: str | None = None
) -> Hypotheses:
    """`expected` is the number of gold sentences. `field` is the JSON key or the column that holds the hypotheses."""
    lines, name = read_lines(path, encoding), str(path)
    format = format or ("log" if any(re.match(r"D-\d+\t", line) for line in lines) else recognise(lines, name))
    if field and format in ("lines", "log", "st", "m2"):
        raise InputError(f"{name}: read as {format}, it has no fields for --hyp-field to choose from")
    if format == "log":
        return _from_log(lines, name)
    if format == "lines":
        return _from_lines(lines, name, expected)
    values = field_values(lines, name, format)
    field = field or output_field(values, name)
    if field and field not in CHAT_KEYS and format in ("json", "jsonl") and not has_source_field(values):
        return _from_field(values, field, name)
    records = read_records(lines, name, format, Fields(references=[field] if field else []))
    places = [f"{name}: sentence {number}" for number in range(1, len(records) + 1)]
    if not any(record.references for record in records):
        raise InputError(f"{name}: read as {format}, it holds sources but no hypotheses")
    for place, record in zip(places, records, strict=True):
        if len(record.references) > 1 and format != "m2":
            raise InputError(f"{place}: {len(record.references)} hypotheses for one source")
    texts = [record.references[0] if record.references else "" for record in records]
    blocks = list(map(record_block, records)) if format == "m2" else []
    return Hypotheses(name, texts, places, [record.source for record in records], blocks)
