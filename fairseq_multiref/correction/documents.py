"""The files and pipes that `multiref correct` reads, and what it does with their corrections."""

import io
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..files import staged
from . import display
from .results import Correction, Reason
from .streams import choose_encoding, read_blocks

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdown", ".qmd", ".rmd")


class Document:
    """A file, or standard input. `encoding` is the user's choice, if any, until `blocks` has started."""

    def __init__(self, path: str, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding
        self.name = "standard input" if path == STANDARD_INPUT else path
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}") from None
        if path != STANDARD_INPUT and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)):
            self._open().close()  # refuses a wrong name before any work. A named pipe can be opened only once.

    def _open(self) -> io.BufferedReader:
        try:
            if self.path == STANDARD_INPUT:
                return open(sys.stdin.fileno(), "rb", closefd=False)
            return open(self.path, "rb")
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None

    @property
    def is_typed(self) -> bool:
        return self.path == STANDARD_INPUT and sys.stdin.isatty()

    def markup(self, chosen: str) -> str:
        """The user's choice of markup, unless that is "auto" and the file's name says Markdown."""
        return "markdown" if chosen == "auto" and self.path.lower().endswith(MARKDOWN_SUFFIXES) else chosen

    def blocks(self) -> Iterator[str]:
        """The text, in blocks of whole lines."""
        with self._open() as stream:
            self.encoding = choose_encoding(stream, self.name, self.encoding)
            yield from read_blocks(stream, self.name, self.encoding)

    def encode(self, text: str) -> bytes:
        """Corrected text in the document's own encoding."""
        try:
            return text.encode(self.encoding or "utf-8")
        except UnicodeEncodeError as error:
            lacking = error.object[error.start]
            raise InputError(
                f"{self.name}: {self.encoding} lacks {lacking!r}, which the model wrote; use --json"
            ) from None


@dataclass
class Totals:
    """The counts of all corrections so far."""

    edits: int = 0
    fallbacks: int = 0
    unreadable: int = 0
    held_back: Counter[Reason] = field(default_factory=Counter)

    def add(self, correction: Correction) -> None:
        self.edits += len(correction.edits)
        self.fallbacks += correction.fallbacks
        self.unreadable += correction.unreadable
        self.held_back.update(correction.held_back)

    def __str__(self) -> str:
        reasons = [f"{self.held_back[reason]:,} {reason}" for reason in Reason if self.held_back[reason]]
        return (
            f"edits: {self.edits:,}; held back: {', '.join(reasons) or 'none'}; sentences left as written: "
            f"{self.fallbacks:,} whose output ran away or stopped early, {self.unreadable:,} that the model can't read"
        )


def _write(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


@dataclass
class CorrectionPrinter:
    """Writes corrections to standard output, as each block is done.

    `form` is "text", "json" or "diff". With `names_lines`, a line of JSON or diff says where it is from, and a line
    of text is in UTF-8. With `only_changed`, lines without edits are left out.
    """

    form: str
    names_lines: bool
    only_changed: bool

    def _format(self, line: Correction, name: str, number: int) -> str:
        terminal = sys.stdout.isatty()
        if self.form == "json":
            return display.as_json(line, file=name, line=number) if self.names_lines else display.as_json(line)
        if self.form == "text":
            return display.escape(line.text) if terminal else line.text
        marked = display.as_diff(line, colour=terminal and not os.environ.get("NO_COLOR"))
        return f"{display.escape(name)}:{number}: {marked}" if self.names_lines else marked

    def print(self, document: Document, corrections: Iterable[Correction]) -> None:
        keeps_bytes = self.form == "text" and not self.names_lines and not sys.stdout.isatty()
        number = 0
        for correction in corrections:
            if keeps_bytes:
                _write(document.encode(correction.text))
                continue
            output = []
            for line in display.lines(correction):
                number += 1
                if line.edits or not self.only_changed:
                    output.append(self._format(line, document.name, number) + "\n")
            _write("".join(output).encode(errors="backslashreplace"))  # a file's name may not be valid UTF-8


class Rewriter:
    """Replaces files by their corrections: all of them, once all are corrected, or none."""

    def __init__(self, documents: list[Document]) -> None:
        for document in documents:
            if document.path == STANDARD_INPUT or not os.path.isfile(document.path):
                raise InputError(f"--in-place needs ordinary files, and {document.name} is not one")
        self._changed: list[tuple[Document, bytes, bytes]] = []  # each with its old and new content

    def add(self, document: Document, corrections: Iterable[Correction]) -> None:
        blocks = list(corrections)
        if any(block.edits for block in blocks):
            old = document.encode("".join(block.source for block in blocks))
            self._changed.append((document, old, document.encode("".join(block.text for block in blocks))))

    def write(self) -> None:
        with ExitStack() as stack:
            for document, old, new in self._changed:
                if Path(document.path).read_bytes() != old:
                    raise InputError(
                        f"{document.name} changed while it was being corrected, or {document.encoding} can't write "
                        "it back byte for byte; no file was changed"
                    )
                stack.enter_context(staged(document.path)).write_bytes(new)
        for document, _, _ in self._changed:
            logger.info(f"corrected {document.name}")
