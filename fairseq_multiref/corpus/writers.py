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


def one_line(record: Record, texts: Sequence[str], forbidden: str = "\t\n\r") -> Sequence[str]:
    if any(map("".join(texts).__contains__, forbidden)):
        raise InputError(f"record {record.id} holds a tab or a line break, which this format can't; use --to jsonl")
    return texts


def _cells(record: Record) -> list[str]:
    """A text that a reader would take for a spreadsheet's quoted cell is quoted as one."""
    texts = one_line(record, [record.source, *record.references])
    return [text if unwrap(text) == text else '"{}"'.format(text.replace('"', '""')) for text in texts]


def _para(records: Sequence[Record]) -> Iterator[str]:
    if not (own_ids := all(ID.fullmatch(record.id) for record in records)):
        logger.info("para's ids hold a digit and no spaces, and these don't: the rows are numbered instead")
    for number, record in enumerate(records, 1):
        yield "\t".join([record.id if own_ids else str(number), *_cells(record)])


def _blocks(records: Sequence[Record]) -> Iterator[str]:
    return ("S\t" + "\nT\t".join(_cells(record)) + "\n" for record in records)


def _sources(records: Sequence[Record]) -> Iterator[str]:
    return (one_line(record, [record.source], "\n\r")[0] for record in records)


def prediction_lines(records: Sequence[Record]) -> Iterator[str]:
    """Each record's first reference, which stands for a system's output."""
    return (one_line(record, record.references[:1], "\n\r")[0] for record in records)


LINES: dict[str, Callable[[Sequence[Record]], Iterator[str]]] = {
    "jsonl": lambda records: map(Record.to_json, records),
    "para": _para,
    "st": _blocks,
    "lines": _sources,
}


def aligned_paths(records: Sequence[Record], prefix: Path) -> list[Path]:
    width = max(len(record.references) for record in records)
    return [Path(f"{prefix}.{end}") for end in ["src", *(f"ref{number}" for number in range(width))]]


def stale_references(prefix: Path, paths: Sequence[Path]) -> list[Path]:
    """The files of references that an earlier run left beside `paths`. `PREFIX.ref*` would take them for new ones."""
    prefix = Path(f"{prefix}.ref")
    if not prefix.parent.is_dir():
        return []
    numbered = re.compile(re.escape(prefix.name) + r"\d+")
    return sorted(path for path in prefix.parent.iterdir() if numbered.fullmatch(path.name) and path not in paths)


def write_aligned(records: Sequence[Record], paths: Sequence[Path]) -> None:
    """A record with fewer references than there are files has blank lines in the last ones."""
    for record in records:
        if not record.references and len(paths) > 1:
            raise InputError(
                f"record {record.id} has no reference, and blank lines would say that its sentence was deleted; "
                "give --clean unreferenced, or use --to jsonl"
            )
    if deleted := [record.id for record in records if "" in record.references and any(record.references)]:
        logger.warning(
            f"record {deleted[0]}: an empty reference beside others is a blank line, which is read as padding "
            f"({len(deleted):,} records); --to jsonl keeps it"
        )
    rows = [one_line(record, (record.source, *record.references), "\n\r") for record in records]
    with ExitStack() as together:
        for column, path in enumerate(paths):
            write_lines(
                together.enter_context(staged(path)), (row[column] if column < len(row) else "" for row in rows)
            )
