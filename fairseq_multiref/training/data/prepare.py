"""From records to a data-bin, by way of fairseq-preprocess."""

import contextlib
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fairseq import options
from fairseq_cli import preprocess
from tqdm import tqdm

from ...corpus import Record
from ...corpus.levels import Levels
from ...errors import InputError
from ...network.vocabulary import MANIFEST, Vocabulary
from ...text.tokenization import Tokenizer
from ...text.tokenization.base import UNK
from ..workers import fork_workers
from .pairs import records_path

logger = logging.getLogger(__name__)

_ROWS_PER_WORKER = 50_000
_SPLITS = ("train", "valid", "test")
# What `multiref prepare` writes, and so all that --overwrite may replace.
OWN_FILES = [
    MANIFEST,
    "pretrained.pt",
    "dict.*",
    *(f"{split}.src-tgt.*" for split in _SPLITS),
    *(f"{split}.records.jsonl" for split in _SPLITS),
]


def training_texts(records: Sequence[Record]) -> Iterator[str]:
    """Every source and reference, to train a tokenizer on."""
    for record in records:
        yield record.source
        yield from record.targets


def _write_pieces(records: Sequence[Record], tokenizer: Tokenizer, levels: Levels | None, prefix: Path) -> int:
    """Writes the tokenized pairs to `prefix`.src and .tgt, and returns their number.

    With `levels`, each pair's source starts with its level's token. A record without references is paired with itself.
    """
    rows = pieces = unknown = 0
    with (
        open(f"{prefix}.src", "w", encoding="utf-8") as sources,
        open(f"{prefix}.tgt", "w", encoding="utf-8") as targets,
    ):
        for record in tqdm(records, desc=prefix.name, unit=" sources", disable=None, leave=False):
            source = tokenizer.encode(record.source)
            pieces += len(source)
            unknown += source.count(UNK)
            for target in record.targets or [record.source]:
                level_token = [levels.symbols[levels.of_pair(record.source, target) - 1]] if levels else []
                print(" ".join(level_token + source), file=sources)
                print(" ".join(tokenizer.encode(target)), file=targets)
                rows += 1
    logger.info(
        f"{prefix.name}: {len(records):,} records, {sum(len(record.targets) for record in records):,} references, "
        f"{unknown:,} of {pieces:,} source tokens unknown"
    )
    return rows


def _with_usable_references(records: Sequence[Record]) -> list[Record]:
    kept = [record for record in records if record.targets]
    unusable = sum(len(record.references) - len(record.targets) for record in records)
    if unusable or len(kept) < len(records):
        logger.info(
            f"train: left out {unusable:,} references that are empty or annotators' markers, "
            f"and {len(records) - len(kept):,} sources with no other reference"
        )
    if not kept:
        raise InputError("the training files hold no usable references")
    return kept


def _binarize(records: Sequence[Record], split: str, vocabulary: Vocabulary, folder: Path) -> None:
    """Tokenizes the records into a scratch folder, and runs fairseq-preprocess on that."""
    assert vocabulary.tokenizer
    levels = vocabulary.levels if split == "train" else None  # other sets are decoded at any level
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        rows = _write_pieces(records, vocabulary.tokenizer, levels, Path(scratch, split))
        args = options.get_preprocessing_parser().parse_args(["-s", "src", "-t", "tgt"])
        args.srcdict = args.tgtdict = str(folder / "dict.src.txt")
        args.destdir = str(folder)
        args.only_source = not any(record.targets for record in records)
        args.workers = min(os.cpu_count() or 1, 1 + rows // _ROWS_PER_WORKER)
        setattr(args, f"{split}pref", split)  # relative, because fairseq splits these paths at commas
        fork_workers()
        with contextlib.chdir(scratch):
            preprocess.main(args)


def write_data_bin(splits: Mapping[str, Sequence[Record]], vocabulary: Vocabulary, folder: Path) -> None:
    """Writes a data-bin.

    Args:
        splits: The records of any of "train", "valid" and "test".
        vocabulary: The dictionary, with its tokenizer and any edit levels.
        folder: An existing folder, as an absolute path.
    """
    vocabulary.save(folder)
    for split, records in splits.items():
        if split == "train":
            records = _with_usable_references(records)
        else:
            lines = "".join(record.to_json() + "\n" for record in records)
            records_path(folder, split).write_text(lines, encoding="utf-8")
        _binarize(records, split, vocabulary, folder)
    (folder / "preprocess.log").unlink()
