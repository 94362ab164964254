"""MultiGEC's Markdown: a line `### essay_id = ID` above each essay, and a file for each set of references."""

import logging
import re
from collections.abc import Iterator, Sequence

from ...errors import InputError
from ...files import read_lines
from ..records import Record
from .cells import MAX_TITLE_ROWS, Lines, ends_sentence, first_lines
from .fields import Fields

logger = logging.getLogger(__name__)

_HEADING = re.compile(r"\s*#+\s*essay_id\s*=(.*)", re.IGNORECASE)


def is_multigec(lines: Lines) -> bool:
    """Whether an essay's heading comes near the top of the file."""
    return any(map(_HEADING.match, first_lines(lines)[: MAX_TITLE_ROWS + 1]))


def _essays(lines: Lines, name: str) -> dict[str, str]:
    """Each essay's text, with its line breaks, by its id."""
    essays: dict[str, list[str]] = {}
    essay = None
    for number, line in enumerate(lines, 1):
        heading = _HEADING.match(line)
        if heading:
            essay_id = heading[1].strip()
            if not essay_id or essay_id in essays:
                raise InputError(f"{name}:{number}: the essay id {essay_id!r} is empty, or occurs twice")
            essay = essays[essay_id] = []
        elif essay is not None:
            essay.append(line.rstrip())
        elif line.strip():  # above the first heading, only a title may stand
            if ends_sentence(line.strip()) or not is_multigec(lines):
                raise InputError(f"{name}:{number}: expected '### essay_id = ID', found {line[:40]!r}")
            logger.info(f"{name}:{number}: skipped as a title: {line[:60]!r}")
    return {essay_id: "\n".join(essay).strip() for essay_id, essay in essays.items()}


def _records(sources: dict[str, str], reference_sets: Sequence[dict[str, str]], name: str) -> Iterator[Record]:
    for essay_id, source in sources.items():
        references = tuple(essays[essay_id] for essays in reference_sets if essays.get(essay_id))
        if source:
            yield Record(essay_id, source, references)
        elif references:
            raise InputError(f"{name}: the essay {essay_id!r} is empty but its reference is not")
        else:
            logger.info(f"{name}: skipped the essay {essay_id!r}, which is empty")


def read_multigec(lines: Lines, name: str, fields: Fields) -> Iterator[Record]:
    """Reads one file alone, which gives sources with no references."""
    return _records(_essays(lines, name), [], name)


def read_multigec_files(paths: Sequence[str], encoding: str | None = None) -> list[Record]:
    """Reads the file of originals, then files of references. Those are matched by id, and may lack some essays."""
    sources, *reference_sets = (_essays(read_lines(path, encoding), path) for path in paths)
    for path, essays in zip(paths[1:], reference_sets, strict=True):
        unknown_ids = [essay_id for essay_id in essays if essay_id not in sources]
        if unknown_ids:
            raise InputError(f"{path}: the essay {unknown_ids[0]!r} is not in {paths[0]}")
        if not essays:
            raise InputError(f"{path}: no essays")
    records = list(_records(sources, reference_sets, paths[0]))
    if not records:
        raise InputError(f"{paths[0]}: no essays")
    return records
