"""Reading the files of `multiref combine`, with the checks that scoring makes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..corpus.readers import read_records, recognise
from ..errors import InputError
from ..files import read_lines
from ..scoring import read_hypotheses
from ..scoring.checks import check_alignment

MAX_CHARACTERS = 20_000  # in one sentence


def read_sources(path: str, encoding: str | None = None) -> list[str]:
    """The lines of a text file exactly as they are, blank ones too, or the sources of a corpus in any other format."""
    lines = read_lines(path, encoding)
    if not any(line.strip() for line in lines):
        raise InputError(f"{path}: no sentences")
    format = recognise(lines, path)
    if format == "lines":
        return lines
    return [record.source for record in read_records(lines, path, format)]


@dataclass(frozen=True)
class SystemReader:
    """How to read systems' outputs. The fields are those of `read_hypotheses`."""

    format: str | None = None
    encoding: str | None = None
    field: str | None = None

    def read(self, paths: Sequence[str], sources: Sequence[str], source_name: str) -> list[list[str]]:
        """Each file's outputs, one for each source. Raises InputError if a file's lines don't match the sources."""
        for number, source in enumerate(sources, 1):
            _check_length(source, f"{source_name}: sentence {number}")
        count = len(sources)
        while count > 0 and not sources[count - 1].strip():  # blank lines at the end need no output
            count -= 1
        systems = []
        for path in paths:
            hypotheses = read_hypotheses(path, count, self.format, self.encoding, self.field)
            check_alignment(hypotheses, sources[:count], against=source_name)
            for text, place in zip(hypotheses.texts, hypotheses.places, strict=True):
                _check_length(text, place)
            systems.append([*hypotheses.texts, *sources[count:]])
        return systems


def _check_length(text: str, place: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{place}: {len(text):,} characters are over the limit of {MAX_CHARACTERS:,}; split the line")
