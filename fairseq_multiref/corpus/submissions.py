"""What the MuCGEC, FCGEC and BEA-2019 leaderboards take. Each record's one reference is the prediction."""

import json
import logging
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..files import read_lines, staged, write_text
from .formats.objects import parse_json
from .records import Record
from .writers import one_line

logger = logging.getLogger(__name__)


def _predictions(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        if len(record.references) != 1:
            raise InputError(f"record {record.id} has {len(record.references)} predictions, not one; give --hyp")
        if not record.references[0]:  # which stops ChERRANT, and as a blank line may be skipped
            logger.warning(f"record {record.id}: the source stands for an empty prediction")
        yield record.references[0] or record.source


def _write(path: Path, member: str, text: str) -> None:
    if path.suffix.lower() != ".zip":
        return write_text(path, text)
    with staged(path) as place, zipfile.ZipFile(place, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, text)


def write_mucgec(records: Sequence[Record], path: Path) -> None:
    pairs = zip(records, _predictions(records), strict=True)
    rows = (one_line(record, [record.id, record.source, prediction]) for record, prediction in pairs)
    _write(path, "MuCGEC_test.txt", "".join("\t".join(row) + "\n" for row in rows))


def write_bea(records: Sequence[Record], path: Path) -> None:
    """One tokenized prediction a line."""
    _write(path, "bea19.txt", "".join(" ".join(prediction.split()) + "\n" for prediction in _predictions(records)))


def write_fcgec(records: Sequence[Record], path: Path, test_file: str, encoding: str | None = None) -> None:
    """The submission is `test_file`'s own object, with three fields added to each entry."""
    try:
        entries = parse_json("\n".join(read_lines(test_file, encoding)), test_file)
    except InputError:
        entries = None
    if not isinstance(entries, dict) or list(entries) != [record.id for record in records]:
        raise InputError(f"{test_file}: a submission to FCGEC is made from its own JSON file, such as FCGEC_test.json")
    for record, prediction in zip(records, _predictions(records), strict=True):
        entries[record.id] |= {
            "error_flag": int(prediction != record.source),
            "error_type": "*",
            "correction": prediction,
        }
    _write(path, "predict.json", json.dumps(entries, ensure_ascii=False, indent=4))
