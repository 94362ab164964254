"""From records to corpus files."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError
from ..files import staged, write_lines
from .formats.cells import ID, unwrap
from .records import Record

logger = logging.getLogger(__name__)


def check_fits_a_line(record: Record, texts: Sequence[str], tabs_allowed: bool = False) -> None:
    """Raises InputError if any of these texts of the record holds a line break, or a tab where none is allowed."""
    joined = "".join(texts)
    if "\n" in joined or "\r" in joined or ("\t" in joined and not tabs_allowed):
        raise InputError(f"record {record.id} holds a tab or a line break, which this format can't; use --to jsonl")


def _cell(text: str) -> str:
    """A text that a reader would take for a spreadsheet's quoted cell is quoted as one, so that it reads back."""
    if unwrap(text) == text:
        return text
    return '"' + text.replace('"', '""') + '"'


def _cells(record: Record) -> list[str]:
    texts = [record.source, *record.references]
    check_fits_a_line(record, texts)
    return [_cell(text) for text in texts]


def _para_lines(records: Sequence[Record]) -> Iterator[str]:
    keep_ids = all(ID.fullmatch(record.id) for record in records)
    if not keep_ids:
        logger.info("para's ids hold a digit and no spaces, and these don't: the rows are numbered instead")
    for number, record in enumerate(records, 1):
        yield "\t".join([record.id if keep_ids else str(number), *_cells(record)])


def _st_blocks(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        yield "S\t" + "\nT\t".join(_cells(record)) + "\n"


def _source_lines(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        check_fits_a_line(record, [record.source], tabs_allowed=True)
        yield record.source


def prediction_lines(records: Sequence[Record]) -> Iterator[str]:
    """Each record's first reference, which stands for a system's output."""
    for record in records:
        check_fits_a_line(record, record.references[:1], tabs_allowed=True)
        yield record.references[0]


# By the name of a format: a function from records to the lines of a file.
LINE_WRITERS: dict[str, Callable[[Sequence[Record]], Iterator[str]]] = {
    "jsonl": lambda records: map(Record.to_json, records),
    "para": _para_lines,
    "st": _st_blocks,
    "lines": _source_lines,
}


def aligned_paths(records: Sequence[Record], prefix: Path) -> list[Path]:
    """PREFIX.src, then PREFIX.ref0, PREFIX.ref1 and so on, enough for the record with the most references."""
    count = max(len(record.references) for record in records)
    return [Path(f"{prefix}.src"), *(Path(f"{prefix}.ref{index}") for index in range(count))]


def stale_references(prefix: Path, paths: Sequence[Path]) -> list[Path]:
    """The files of references that an earlier run left beside `paths`. `PREFIX.ref*` would take them for new ones."""
    prefix = Path(f"{prefix}.ref")
    if not prefix.parent.is_dir():
        return []
    numbered = re.compile(re.escape(prefix.name) + r"\d+")
    return sorted(path for path in prefix.parent.iterdir() if numbered.fullmatch(path.name) and path not in paths)


def write_aligned(records: Sequence[Record], paths: Sequence[Path]) -> None:
    """Writes the files of `aligned_paths`. A record with fewer references has blank lines in the last ones."""
    for record in records:
        if not record.references and len(paths) > 1:
            raise InputError(
                f"record {record.id} has no reference, and blank lines would say that its sentence was deleted; "
                "give --clean unreferenced, or use --to jsonl"
            )
    with_empty = [record for record in records if "" in record.references and any(record.references)]
    if with_empty:
        logger.warning(
            f"record {with_empty[0].id}: an empty reference beside others is a blank line, which is read as padding "
            f"({len(with_empty):,} records); --to jsonl keeps it"
        )
    rows = []
    for record in records:
        rows.append((record.source, *record.references))
        check_fits_a_line(record, rows[-1], tabs_allowed=True)
    with ExitStack() as all_files:  # none is replaced until all are written
        for column, path in enumerate(paths):
            lines = (row[column] if column < len(row) else "" for row in rows)
            write_lines(all_files.enter_context(staged(path)), lines)
