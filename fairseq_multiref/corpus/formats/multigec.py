"""MultiGEC's Markdown: a line `### essay_id = ID` above each essay, and a file for each set of references."""

import logging
import re
from collections.abc import Iterator, Sequence

from ...errors import InputError
from ...files import read_lines
from ..records import Record
from .cells import MOST_TITLE_ROWS, SENTENCE_END, Lines, first_lines
from .fields import Fields

logger = logging.getLogger(__name__)

_HEADING = re.compile(r"\s*#+\s*essay_id\s*=(.*)", re.IGNORECASE)


def is_multigec(lines: Lines) -> bool:
    return any(map(_HEADING.match, first_lines(lines)[: MOST_TITLE_ROWS + 1]))


def _essays(lines: Lines, name: str) -> dict[str, str]:
    """Each essay's text, with its line breaks, by its id."""
    essays: dict[str, list[str]] = {}
    essay = None
    for number, line in enumerate(lines, 1):
        if heading := _HEADING.match(line):
            key = heading[1].strip()
            if not key or key in essays:
                raise InputError(f"{name}:{number}: the essay id {key!r} is empty, or occurs twice")
            essay = essays[key] = []
        elif essay is not None:
            essay.append(line.rstrip())
        elif SENTENCE_END.search(line.strip()) or (line.strip() and not is_multigec(lines)):
            raise InputError(f"{name}:{number}: expected '### essay_id = ID', found {line[:40]!r}")
        elif line.strip():
            logger.info(f"{name}:{number}: skipped as a title: {line[:60]!r}")
    return {key: "\n".join(essay).strip() for key, essay in essays.items()}


def _records(sources: dict[str, str], reference_sets: Sequence[dict[str, str]], name: str) -> Iterator[Record]:
    for key, source in sources.items():
        references = tuple(essays[key] for essays in reference_sets if essays.get(key))
        if source:
            yield Record(key, source, references)
        elif references:
            raise InputError(f"{name}: the essay {key!r} is empty but its reference is not")
        else:
            logger.info(f"{name}: skipped the essay {key!r}, which is empty")


def read_multigec(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """One file alone gives sources with no references."""
    return _records(_essays(lines, name), [], name)


def read_multigec_files(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """The originals, then files of references. Those are matched by id, and need not hold every essay."""
    sources, *reference_sets = (_essays(read_lines(path, encoding), path) for path in paths)
    for path, essays in zip(paths[1:], reference_sets, strict=True):
        if strangers := [key for key in essays if key not in sources]:
            raise InputError(f"{path}: the essay {strangers[0]!r} is not in {paths[0]}")
        if not essays:
            raise InputError(f"{path}: no essays")
    if not (records := list(_records(sources, reference_sets, paths[0]))):
        raise InputError(f"{paths[0]}: no essays")
    return records
