"""From a corpus file, in any supported format, to records."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..files import read_lines
from .m2 import parse_m2
from .records import Record
from .text import is_chinese

Lines = Sequence[str]

_ID = re.compile(r"[\w.:-]*\d[\w.:-]*", re.ASCII)
_HEADER = re.compile(r"(\w*id|index|no\.?|编号|序号)\t", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*(""[^"]*){2,}"')
_WORD_PIECE = re.compile(r" ##(?=\S)")
_SPACE_OUTSIDE_LATIN_WORDS = re.compile(r"(?<![A-Za-z]{2}) | (?![A-Za-z]{2})")


def _numbered(lines: Lines) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _cell(text: str) -> str:
    """Spreadsheets wrap a cell that holds quotation marks in more of them, and double those inside."""
    text = text.strip()
    return text[1:-1].replace('""', '"') if _QUOTED.fullmatch(text) else text


def _read_para(lines: Lines, name: str) -> Iterator[Record]:
    for row, (number, line) in enumerate(_numbered(lines)):
        if row == 0 and _HEADER.match(line):
            continue
        key, *cells = map(_cell, line.split("\t"))
        if not _ID.fullmatch(key) or not cells:
            raise InputError(f"{name}:{number}: expected 'id<TAB>source<TAB>reference...', found {line[:40]!r}")
        if not cells[0]:
            raise InputError(f"{name}:{number}: the source is empty")
        yield Record(key, cells[0], tuple(filter(None, cells[1:])))


def _read_blocks(lines: Lines, name: str) -> Iterator[Record]:
    blocks: list[list[str]] = []
    for number, line in _numbered(lines):
        tag, _, text = map(_cell, line.partition("\t"))
        if tag == "S" and text:
            blocks.append([text])
        elif tag == "T" and blocks:
            blocks[-1].append(text)
        else:
            raise InputError(f"{name}:{number}: expected 'S<TAB>source' or 'T<TAB>reference', found {line[:40]!r}")
    return (Record(str(key), source, tuple(rest)) for key, (source, *rest) in enumerate(blocks, 1))


def _read_m2(lines: Lines, name: str) -> Iterator[Record]:
    blocks = list(parse_m2(lines, name))
    chinese = is_chinese(" ".join(block.tokens) for block in blocks)

    def join(tokens: list[str]) -> str:
        text = " ".join(tokens)
        return _SPACE_OUTSIDE_LATIN_WORDS.sub("", _WORD_PIECE.sub("", text)) if chinese else text

    for key, block in enumerate(blocks, 1):
        yield Record(str(key), join(block.tokens), tuple(map(join, block.corrected())), str(block))


def _read_json_lines(lines: Lines, name: str) -> Iterator[Record]:
    for key, (number, line) in enumerate(_numbered(lines), 1):
        try:
            row = json.loads(line)
            if "\\ud" in line.lower():
                json.dumps(row, ensure_ascii=False).encode()  # an escape may be half of a character
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}:{number}: not a JSON object on one line: {error}") from None
        match row:
            case {"source": str(source), "references": list(references)}:
                pass
            case {"source": str(source), **others} if others.keys() <= {"id"}:
                references = []
            case _:
                raise InputError(f'{name}:{number}: expected {{"source": "...", "references": ["...", ...]}}')
        if not (source.strip() or "m2" in row) or not all(
            isinstance(text, str) for text in [*references, row.get("m2", "")]
        ):
            raise InputError(f"{name}:{number}: the source is empty, or a reference is not a string")
        yield Record(str(row.get("id", key)), source.strip(), tuple(map(str.strip, references)), row.get("m2"))


def _read_sources(lines: Lines, name: str) -> Iterator[Record]:
    return (Record(str(key), line.strip()) for key, (_, line) in enumerate(_numbered(lines), 1))


READERS: dict[str, Callable[[Lines, str], Iterator[Record]]] = {
    "para": _read_para,
    "st": _read_blocks,
    "m2": _read_m2,
    "jsonl": _read_json_lines,
    "lines": _read_sources,
}


def recognise(lines: Lines) -> str:
    """The format that most of the first lines look like, so that a stray line is reported as such."""
    head = [line.strip(" ") for line in lines[:200] if line.strip()]
    patterns = {"jsonl": r'\{\s*"', "st": r"[ST][\t,;]", "m2": r"S |A -?\d|T\d", "para": r".*\t|\d+[,;]\S"}
    if re.match(r'\[\s*\{\s*"', "".join(head[:3])):
        return "jsonl"  # whose reader says that a JSON array is not JSON Lines
    for name, pattern in patterns.items():
        if 2 * sum(bool(re.match(pattern, line)) for line in head) >= len(head) > 0:
            return name
    return "lines"


def read_aligned(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """A file of sources, then files of references. Rows that are blank in all of them are skipped."""
    columns = [[line.strip() for line in read_lines(path, encoding)] for path in paths]
    filled = [max((number for number, line in enumerate(column, 1) if line), default=0) for column in columns]
    for path, column, last in zip(paths, columns, filled, strict=True):
        if not last <= filled[0] <= len(column):
            raise InputError(f"{path} has {last:,} lines, but its source {paths[0]} has {filled[0]:,}")
    records: list[Record] = []
    for number, (source, *references) in enumerate(zip(*columns, strict=False), 1):
        if source:
            records.append(Record(str(len(records) + 1), source, tuple(references)))
        elif any(references):
            raise InputError(f"{paths[0]}:{number}: the source is empty but a reference is not")
    if not records:
        raise InputError(f"{paths[0]}: no sentences")
    return records


def read_corpus(name: str | Path, format: str | None = None, encoding: str | None = None) -> list[Record]:
    """Every record of a file, or of line-aligned files named as `SOURCE,REF0,REF1,...`, in order."""
    name = str(name)
    if "," in name and not os.path.exists(name):
        return read_aligned(name.split(","), encoding)
    lines = read_lines(name, encoding)
    records = list(READERS[format or recognise(lines)](lines, name))
    if not records:
        raise InputError(f"{name}: no sentences")
    return records
