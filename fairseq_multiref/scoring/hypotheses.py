"""Reading a system's output, in whatever form it was saved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..corpus import Record
from ..corpus.formats.chats import CHAT_KEYS
from ..corpus.m2 import Block, record_block
from ..corpus.readers import Fields, read_records, recognise
from ..errors import InputError
from ..files import read_lines
from .output_field import Values, field_values, has_source_field, output_field

FORMATS = ["lines", "para", "tsv", "csv", "st", "m2", "jsonl", "json", "log"]
_LOG_LINE = re.compile(r"([SDW])-(\d+)\t(.*)")
_HYPOTHESIS_LINE = re.compile(r"D-\d+\t")


@dataclass
class Hypotheses:
    """A system's output, a text for each gold sentence.

    Attributes:
        name: what messages call the file.
        texts: the corrected sentences.
        places: what messages call each text, such as "hyp.txt:12".
        sources: the sources that the file states, if any, to be checked against the gold's.
        blocks: the edits, if the file is M2.
    """

    name: str
    texts: list[str]
    places: list[str]
    sources: Sequence[str | None] = ()
    blocks: Sequence[Block] = ()


def _from_log(lines: list[str], name: str) -> Hypotheses:
    """The output of fairseq-generate or fairseq-interactive: the first D- line of each id, in order of id."""
    sources: dict[int, str] = {}
    texts: dict[int, str] = {}
    places: dict[int, str] = {}
    is_interactive = False
    for number, line in enumerate(lines, 1):
        match = _LOG_LINE.match(line)
        if not match:
            continue
        kind, sentence, rest = match[1], int(match[2]), match[3]
        if kind == "W":  # only fairseq-interactive prints these
            is_interactive = True
        elif kind == "S":
            if sentence in sources:
                raise InputError(f"{name}:{number}: a second S-{sentence}; the log holds more than one run")
            sources[sentence] = rest
        elif sentence not in texts:
            _score, _, texts[sentence] = rest.partition("\t")
            places[sentence] = f"{name}:{number}"

    ids = range(len(texts))
    for sentence in ids:
        if sentence not in texts:
            raise InputError(f"{name}: no line D-{sentence}; was the sentence skipped, or the run cut short?")
    # A source can't be compared with the gold's if it is in subword pieces, as fairseq-interactive's are, or has <unk>.
    comparable = {} if is_interactive else {sentence: text for sentence, text in sources.items() if "<unk>" not in text}
    return Hypotheses(name, [texts[i] for i in ids], [places[i] for i in ids], [comparable.get(i) for i in ids])


def _from_lines(lines: list[str], name: str, expected: int) -> Hypotheses:
    """A blank line is an empty hypothesis, unless the other lines already make up the `expected` number."""
    rows = list(enumerate(lines, 1))
    while len(rows) > expected and not rows[-1][1].strip():
        rows.pop()
    filled = [(number, line) for number, line in rows if line.strip()]
    if len(filled) == expected:
        rows = filled
    return Hypotheses(name, [line for _, line in rows], [f"{name}:{number}" for number, _ in rows])


def _sentence_places(name: str, count: int) -> list[str]:
    return [f"{name}: sentence {number}" for number in range(1, count + 1)]


def _from_field(values: Values, field: str, name: str) -> Hypotheses:
    """JSON that holds the hypotheses alone, or beside a prompt or a chat."""
    if field not in values:
        raise InputError(f"{name}: no field {field!r} among {', '.join(values)[:200]}")
    places = _sentence_places(name, len(values[field]))
    for place, text in zip(places, values[field], strict=True):
        if not isinstance(text, str):
            raise InputError(f"{place}: {field!r} is missing, or not a string")
    return Hypotheses(name, values[field], places)


def _from_records(records: list[Record], name: str, format: str) -> Hypotheses:
    """A corpus, whose references are the hypotheses."""
    if not any(record.references for record in records):
        raise InputError(f"{name}: read as {format}, it holds sources but no hypotheses")
    places = _sentence_places(name, len(records))
    for place, record in zip(places, records, strict=True):
        if len(record.references) > 1 and format != "m2":
            raise InputError(f"{place}: {len(record.references)} hypotheses for one source")
    texts = [record.references[0] if record.references else "" for record in records]
    blocks = [record_block(record) for record in records] if format == "m2" else []
    return Hypotheses(name, texts, places, [record.source for record in records], blocks)


def read_hypotheses(
    path: str | Path,
    expected: int,
    format: str | None = None,
    encoding: str | None = None,
    field: str | None = None,
    language: str = "auto",
) -> Hypotheses:
    """Reads a system's output. Raises InputError if the file can't be read, or it is unclear which text is the output.

    Args:
        path: plain lines, a corpus with one reference for each source, M2, or the log of a fairseq command.
        expected: the number of gold sentences, which tells blank lines from empty hypotheses.
        format: one of `FORMATS`. By default it is recognised.
        encoding: by default it is detected.
        field: the JSON key or the column that holds the hypotheses. By default it is found by its name.
        language: "zh", "en" or "auto", as for `read_gold`.
    """
    lines, name = read_lines(path, encoding), str(path)
    if not format:
        is_log = any(_HYPOTHESIS_LINE.match(line) for line in lines)
        format = "log" if is_log else recognise(lines, name)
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
    records = read_records(lines, name, format, Fields(references=[field] if field else []), language)
    return _from_records(records, name, format)
