"""M2 blocks for any corpus, by the scorers' own extraction of edits."""

from ..corpus import Record
from ..corpus.m2 import parse_m2
from ..errors import InputError
from ..scoring import Scorer
from ..scoring.spans import SpanMetric
from ..text.language import is_chinese


def _extracted(records: list[Record], metric: str, name: str) -> list[str]:
    extractor = Scorer(records, metric, name).metric
    assert isinstance(extractor, SpanMetric)
    return list(map(str, extractor.gold_blocks))


def m2_blocks(records: list[Record], name: str) -> list[str]:
    """An M2 file's own blocks, or else ChERRANT's for Chinese and ERRANT's for other text."""
    if all(record.m2 for record in records):
        return [str(record.m2) for record in records]
    if is_chinese(record.source for record in records):
        return _extracted(records, "cherrant", name)
    blocks = _extracted(records, "errant", name)
    for record, block in zip(records, blocks, strict=True):
        if next(parse_m2(block.split("\n"), name)).corrected() != [text.split() for text in record.references]:
            raise InputError(f"record {record.id} has a correction with | or -NONE-, which M2 can't hold")
    return blocks
