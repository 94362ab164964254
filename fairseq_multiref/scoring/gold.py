"""Reading the gold."""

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
) -> list[Record]:
    """One corpus, or files of references that are line-aligned with `source`."""
    if source:
        if len(names) > 1:
            return read_aligned([source, *names], encoding)
        if (format or recognise(read_lines(names[0], encoding), names[0], fields)) in ("lines", "multigec"):
            return read_aligned([source, *names], encoding)
    if len(names) > 1:
        raise InputError("several gold files are line-aligned references, and need --source")
    gold = read_corpus(names[0], format, encoding, fields)
    if not any(record.references for record in gold):
        raise InputError(f"{names[0]}: no references; if its lines are the references, give --source")
    if source:
        lines = read_hypotheses(source, len(gold), "lines", encoding)
        lines.sources = lines.texts
        check_alignment(lines, [record.source for record in gold])
    return gold
