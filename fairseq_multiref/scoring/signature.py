"""The line that says what a score can be compared with."""

import zlib
from collections.abc import Sequence
from importlib import metadata

from ..corpus import Record
from .settings import Settings


def _version() -> str:
    try:
        return metadata.version("fairseq-multiref")
    except metadata.PackageNotFoundError:  # fairseq's --user-dir also takes a folder that was never installed
        return "unknown"


def _checksum(gold: Sequence[Record], settings: Settings) -> int:
    """Covers all that the metric reads. That includes the M2 edits, which can differ though the references don't."""
    lines = []
    for record in gold:
        lines.append("\t".join([record.source, *record.references]))
        if record.m2 and settings.metric != "gleu":
            lines.append(record.m2)
    return zlib.crc32("\n".join(lines).encode())


def signature(gold: Sequence[Record], settings: Settings) -> str:
    """The settings, the gold's size and checksum, and this package's version."""
    return f"{settings.signature}|sentences:{len(gold)}|gold:{_checksum(gold, settings):08x}|version:{_version()}"
