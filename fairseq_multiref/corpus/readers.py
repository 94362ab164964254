"""From a corpus file, in any supported format, to records."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..files import read_lines, read_zipped_lines
from .formats.annotated import read_m2
from .formats.cells import Lines, first_lines, most
from .formats.cged import read_cged
from .formats.fields import Fields
from .formats.objects import read_json, read_json_lines
from .formats.plain import read_aligned, read_sources
from .formats.separators import find_separator, has_tag, sample_rows
from .formats.tables import read_table
from .formats.tagged import is_counted, read_blocks, read_lang8
from .progress import progress
from .records import Record

__all__ = ["READERS", "RECOGNISED", "Fields", "read_aligned", "read_corpus", "read_records", "recognise"]

READERS: dict[str, Callable[[Lines, str, Fields], Iterator[Record]]] = {
    "para": partial(read_table, ids=True),
    "tsv": partial(read_table, separators="\t"),
    "csv": partial(read_table, separators=",;|"),
    "table": partial(read_table, guessed=True),
    "st": read_blocks,
    "lang8": read_lang8,
    "m2": read_m2,
    "jsonl": read_json_lines,
    "yaclc": read_json_lines,
    "json": read_json,
    "fcgec": read_json,
    "cged": read_cged,
    "lines": read_sources,
}
RECOGNISED = Fields()
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_JSON_LINE = re.compile(r'\s*("\w+"\s*:|[\[\]{}]+,?\s*$)')


def recognise(lines: Lines, name: str = "", fields: Fields = RECOGNISED) -> str:
    """The format that most of the first lines look like, so that a stray line is reported as such."""
    head = first_lines(lines)
    if most(re.match(r'\{\s*"', line) for line in head) and not head[0].rstrip().endswith(("{", "[", ",")):
        return "jsonl"
    if _JSON_START.match("".join(head[:3])) or most(map(_JSON_LINE.match, head)):
        return "json"
    if any(re.match(r"\s*(<DOC>\s*)?<(TEXT|SENTENCE)\b", line) for line in head[:10]):
        return "cged"
    if most(re.match(r" *(S |A -?\d|T\d+(-A\d+)? )", line) and "\t" not in line[:3] for line in head):
        return "m2"
    if not (separator := find_separator(lines, fields)):
        return "table" if name.lower().endswith(".csv") or fields.source else "lines"
    rows = sample_rows(head, separator)
    if most(map(has_tag, rows)):
        return "st"
    return "lang8" if most(map(is_counted, rows)) and not fields.source else "table"


def read_records(lines: Lines, name: str, format: str | None = None, fields: Fields = RECOGNISED) -> list[Record]:
    return list(progress(READERS[format or recognise(lines, name, fields)](lines, name, fields), f"reading {name}"))


def read_corpus(
    name: str | Path, format: str | None = None, encoding: str | None = None, fields: Fields = RECOGNISED
) -> list[Record]:
    """Every record, in order, of a file, a zip archive's files, or line-aligned files named as `SOURCE,REF0,...`."""
    name = str(name)
    if "," in name and not os.path.exists(name):
        return read_aligned(name.removesuffix(",").split(","), encoding)
    files = read_zipped_lines(name, encoding) if name.lower().endswith(".zip") else {name: read_lines(name, encoding)}
    records = [record for part, lines in files.items() for record in read_records(lines, part, format, fields)]
    if not records:
        raise InputError(f"{name}: no sentences")
    return records
