"""What the MuCGEC, FCGEC and BEA-2019 leaderboards take. Each record's one reference is the prediction."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files import read_lines, staged, write_text
from .formats.objects import parse_json
from .records import Record
from .writers import check_fits_a_line

logger = logging.getLogger(__name__)


def _prediction(record: Record) -> str:
    if len(record.references) != 1:
        raise InputError(f"record {record.id} has {len(record.references)} predictions, not one; give --hyp")
    if not record.references[0]:  # an empty prediction stops ChERRANT, and a blank line may be skipped
        logger.warning(f"record {record.id}: the source stands for an empty prediction")
        return record.source
    return record.references[0]


def _write(path: Path, name_in_zip: str, text: str) -> None:
    """Writes the text as it is, or inside an archive if `path` ends in .zip."""
    if path.suffix.lower() != ".zip":
        write_text(path, text)
        return
    import zipfile

    with staged(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name_in_zip, text)


def write_mucgec(records: Sequence[Record], path: Path) -> None:
    """Writes MuCGEC's submission: `id<TAB>source<TAB>prediction` on each line."""
    lines = []
    for record in records:
        cells = [record.id, record.source, _prediction(record)]
        check_fits_a_line(record, cells)
        lines.append("\t".join(cells) + "\n")
    _write(path, "MuCGEC_test.txt", "".join(lines))


def write_bea(records: Sequence[Record], path: Path) -> None:
    """Writes BEA-2019's submission: a tokenized prediction on each line."""
    lines = [" ".join(_prediction(record).split()) + "\n" for record in records]
    _write(path, "bea19.txt", "".join(lines))


def write_fcgec(records: Sequence[Record], path: Path, test_file: str, encoding: str | None = None) -> None:
    """Writes FCGEC's submission: the JSON of `test_file`, which the records came from, with the predictions added."""
    try:
        entries = parse_json("\n".join(read_lines(test_file, encoding)), test_file)
    except InputError:
        entries = None
    if not isinstance(entries, dict) or list(entries) != [record.id for record in records]:
        raise InputError(f"{test_file}: a submission to FCGEC is made from its own JSON file, such as FCGEC_test.json")
    for record in records:
        prediction = _prediction(record)
        entries[record.id] |= {
            "error_flag": int(prediction != record.source),
            "error_type": "*",
            "correction": prediction,
        }
    _write(path, "predict.json", json.dumps(entries, ensure_ascii=False, indent=4))
