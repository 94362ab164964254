"""Reading the gold: the sources with their references."""

from collections.abc import Sequence

from ..corpus import Record, read_corpus
from ..corpus.readers import RECOGNISED, Fields, read_aligned, recognise
from ..errors import InputError
from ..files import read_lines
from .checks import check_alignment
from .hypotheses import read_hypotheses


def read_gold(
    names: Sequence[str],
    source: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    fields: Fields = RECOGNISED,
    language: str = "auto",
) -> list[Record]:
    """Reads the sources with their references.

    Args:
        names: one corpus, or files of references that are line-aligned with `source`.
        source: a file with a source on each line. Beside a corpus, it is checked against the corpus's own sources.
        format: the corpus's format. By default it is recognised.
        encoding: by default it is detected.
        fields: the JSON keys or columns to read. By default they are recognised.
        language: "zh", "en" or "auto". A Chinese M2 file's sentences are read without the spaces between tokens.
    """
    if len(names) > 1:
        if not source:
            raise InputError("several gold files are line-aligned references, and need --source")
        return read_aligned([source, *names], encoding)
    if source:
        found_format = format or recognise(read_lines(names[0], encoding), names[0], fields)
        if found_format in ("lines", "multigec"):  # these hold no sources
            return read_aligned([source, *names], encoding)
    gold = read_corpus(names[0], format, encoding, fields, language)
    if not any(record.references for record in gold):
        raise InputError(f"{names[0]}: no references; if its lines are the references, give --source")
    if source:
        lines = read_hypotheses(source, len(gold), "lines", encoding)
        lines.sources = lines.texts  # so that each line must equal the corpus's source
        check_alignment(lines, [record.source for record in gold])
    return gold
