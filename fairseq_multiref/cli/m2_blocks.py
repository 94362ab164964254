"""M2 blocks for any corpus, by the scorers' own extraction of edits."""

from ..corpus import Record
from ..corpus.m2 import Block, parse_m2
from ..errors import InputError
from ..scoring import Scorer
from ..scoring.spans import SpanMetric


def _extracted_blocks(records: list[Record], name: str, chinese: bool) -> list[Block]:
    metric, language = ("cherrant", "zh") if chinese else ("errant", "en")
    extractor = Scorer(records, metric, name, language).metric
    assert isinstance(extractor, SpanMetric)
    return extractor.gold_blocks


def m2_blocks(records: list[Record], name: str, chinese: bool) -> list[str]:
    """Each record's M2 block: its own if all have one, or else ChERRANT's for `chinese` text and ERRANT's for other.

    `name` is what error messages call the corpus.
    """
    if all(record.m2 for record in records):
        return [str(record.m2) for record in records]
    blocks = [str(block) for block in _extracted_blocks(records, name, chinese)]
    if not chinese:
        for record, block in zip(records, blocks, strict=True):
            read_back = next(parse_m2(block.split("\n"), name)).corrected()
            if read_back != [reference.split() for reference in record.references]:
                raise InputError(f"record {record.id} has a correction with | or -NONE-, which M2 can't hold")
    return blocks
