"""From a corpus file, in any supported format, to records."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..files import read_lines, read_zipped_lines
from .formats import plain
from .formats.annotated import read_m2
from .formats.cells import Lines, at_least_half, first_lines, has_tag
from .formats.cged import read_cged
from .formats.fields import Fields
from .formats.multigec import is_multigec, read_multigec, read_multigec_files
from .formats.objects import read_json, read_json_lines
from .formats.separators import find_separator, sample_rows
from .formats.tables import read_table
from .formats.tagged import is_counted, read_lang8, read_st
from .progress import progress
from .records import Record

__all__ = ["READERS", "RECOGNISED", "Fields", "read_aligned", "read_corpus", "read_records", "recognise"]

READERS: dict[str, Callable[[Lines, str, Fields], Iterator[Record]]] = {
    "para": partial(read_table, para=True),
    "tsv": partial(read_table, separators="\t"),
    "csv": partial(read_table, separators=",;|"),
    "table": partial(read_table, guessed=True),
    "st": read_st,
    "lang8": read_lang8,
    "m2": read_m2,
    "jsonl": read_json_lines,
    "yaclc": read_json_lines,
    "json": read_json,
    "fcgec": read_json,
    "cged": read_cged,
    "multigec": read_multigec,
    "lines": plain.read_sources,
}
RECOGNISED = Fields()  # the user has named no field
_JSON_LINES_RECORD = re.compile(r'\{\s*"')
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_INDENTED_JSON_LINE = re.compile(r'\s*("\w+"\s*:|[\[\]{}]+,?\s*$)')
_CGED_TEXT = re.compile(r"\s*(<DOC>\s*)?<(TEXT|SENTENCE)\b")
_M2_LINE = re.compile(r" *(S |A -?\d|T\d+(-A\d+)? )")


def _recognise_one_column(head: Lines, name: str, fields: Fields) -> str:
    """The format of a file in which no separator is evident."""
    if not name.lower().endswith((".csv", ".csv.gz")):
        return "table" if fields.source else "lines"
    has_quotes = any(line.startswith('"') for line in head)
    if has_quotes and all(len(cells) == 1 for cells in sample_rows(head, ",")):
        return "csv"
    return "table"


def recognise(lines: Lines, name: str = "", fields: Fields = RECOGNISED) -> str:
    """The key in READERS of the format that the `lines` of the file `name` are in.

    Most of the first lines decide, so that a stray line is reported as an error, and doesn't change the format.
    """
    head = first_lines(lines)
    if is_multigec(head):
        return "multigec"
    if at_least_half(map(_JSON_LINES_RECORD.match, head)) and not head[0].rstrip().endswith(("{", "[", ",")):
        return "jsonl"
    if _JSON_START.match("".join(head[:3])) or at_least_half(map(_INDENTED_JSON_LINE.match, head)):
        return "json"
    if any(map(_CGED_TEXT.match, head[:10])):
        return "cged"
    if at_least_half(_M2_LINE.match(line) and "\t" not in line[:3] for line in head):
        return "m2"
    separator = find_separator(lines, fields)
    if not separator:
        return _recognise_one_column(head, name, fields)
    rows = sample_rows(head, separator)
    if at_least_half(map(has_tag, rows)):
        return "st"
    if at_least_half(map(is_counted, rows)) and not fields.source:
        return "lang8"
    return "table"


def read_records(
    lines: Lines, name: str, format: str | None = None, fields: Fields = RECOGNISED, language: str = "auto"
) -> list[Record]:
    """The records in a file's `lines`. `name` is for messages, and the other arguments are as for `read_corpus`."""
    reader = READERS[format or recognise(lines, name, fields)]
    if reader is read_m2:  # the only format whose text depends on its language
        reader = partial(read_m2, language=language)
    return list(progress(reader(lines, name, fields), f"reading {name}"))


def read_aligned(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """Reads a file of sources, then files of references: MultiGEC's, matched by id, or else line-aligned ones."""
    if os.path.isfile(paths[0]) and is_multigec(read_lines(paths[0], encoding)):  # a pipe can't be read twice
        return read_multigec_files(paths, encoding)
    return plain.read_aligned(paths, encoding)


def read_corpus(
    name: str | Path,
    format: str | None = None,
    encoding: str | None = None,
    fields: Fields = RECOGNISED,
    language: str = "auto",
) -> list[Record]:
    """Every record of a corpus, in order. Raises InputError if it can't be read, or is empty.

    Args:
        name: a file, which may be gzipped; a zip archive of files; or line-aligned files, as "SOURCE,REF0,REF1".
        format: a key of READERS. By default it is recognised.
        encoding: by default, it is detected.
        fields: the columns or JSON keys to read. By default they are found by name.
        language: "zh", "en" or "auto". A Chinese M2 file loses the spaces between its tokens.
    """
    name = str(name)
    if "," in name and not os.path.exists(name):
        return read_aligned(name.removesuffix(",").split(","), encoding)
    files = read_zipped_lines(name, encoding) if name.lower().endswith(".zip") else {name: read_lines(name, encoding)}
    records = []
    for file_name, lines in files.items():
        records += read_records(lines, file_name, format, fields, language)
    if not records:
        raise InputError(f"{name}: no sentences")
    return records
