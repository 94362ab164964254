"""Reading text as it arrives, in blocks of whole lines."""

import codecs
import io
import logging
import select
from collections.abc import Iterator

from ..errors import InputError
from ..files import detect_encoding
from .sentences import LINE_END, goes_on, lines_with_ends

logger = logging.getLogger(__name__)

MAX_LINE = 2**24  # characters
_FIRST_READ, _LARGEST_READ = 2**8, 2**15  # small at first, so that the first answer is quick
_DETECTION_BYTES = 2**24
# Each is read with its byte order named, so that the mark stays in the text and is written back as it was.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")


def _is_utf8(data: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=len(data) < _DETECTION_BYTES)
    except UnicodeError:
        return False
    return b"\0" not in data


def choose_encoding(stream: io.BufferedReader, name: str, given: str | None) -> str:
    """The encoding to read a stream in: the `given` one, or its byte order mark's, or UTF-8, or a file's likeliest."""
    if given and codecs.lookup(given).name not in ("utf-8-sig", "utf-16", "utf-32"):
        return given
    if stream.isatty():
        return "utf-8"
    first_bytes = stream.peek(4)
    for encoding in _MARKED_ENCODINGS:
        if first_bytes.startswith("\ufeff".encode(encoding)):
            return encoding
    if given:
        return {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(codecs.lookup(given).name, "utf-8")
    if not stream.seekable():
        return "utf-8"
    position = stream.tell()
    data = stream.read(_DETECTION_BYTES)
    stream.seek(position)
    if _is_utf8(data):
        return "utf-8"
    encoding = detect_encoding(data, name)
    logger.info(f"{name}: read as {encoding}; if that is wrong, give --encoding")
    return encoding


def _block_end(text: str, more_waits: bool) -> int:
    """How much of the text to pass on now, in whole lines.

    If more can be read without waiting, a block ends between paragraphs, or at least between sentences.
    """
    last_line = last_sentence = last_paragraph = 0
    for start, end, after in lines_with_ends(text):
        if end == after:  # the line isn't complete
            break
        last_line = after
        if not text[start:end].strip():
            last_paragraph = after
        following = text[after : after + 100]
        if not goes_on(text[start:end], following, joins_lines=False) and (following or not more_waits):
            last_sentence = after
    if not more_waits:
        return last_sentence or last_line
    if len(text) < _LARGEST_READ:
        return last_paragraph or last_sentence
    return last_paragraph or last_sentence or last_line


def _more_waits(stream: io.BufferedIOBase) -> bool:
    return stream.seekable() or bool(select.select([stream], [], [], 0)[0])


def read_blocks(stream: io.BufferedIOBase, name: str, encoding: str) -> Iterator[str]:
    """The stream's text in blocks of whole lines, with their line ends. `name` is for error messages.

    It never waits for more than one line, so a terminal or a slow pipe gets an answer to each.
    """
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=False)
    pending, line_number, read_size, ended = "", 1, _FIRST_READ, False

    def error_after(text: str, cause: str) -> InputError:
        return InputError(f"{name}:{line_number + len(LINE_END.findall(pending + text))}: {cause}")

    while not ended:
        data = stream.read1(read_size)
        more_waits = len(data) == read_size and _more_waits(stream)
        ended = not data
        read_size = min(4 * read_size, _LARGEST_READ)
        try:
            text = decoder.decode(data, final=ended)
        except UnicodeError as error:
            valid = getattr(error, "object", b"")[: getattr(error, "start", 0)].decode(encoding, "replace")
            raise error_after(valid, f"not valid {encoding}; mend the file or give --encoding") from None
        if "\0" in text:
            cause = "a NUL character; if this is text, give --encoding (utf-16-le?)"
            raise error_after(text.partition("\0")[0], cause)
        line_end = LINE_END.search(text)
        if len(pending) + (line_end.start() if line_end else len(text)) > MAX_LINE:
            raise error_after("", f"the line is longer than the limit of {MAX_LINE:,} characters")

        pending += text
        if ended:
            block_end = len(pending)
        elif line_end:
            block_end = _block_end(pending, more_waits)
        else:
            block_end = 0
        if block_end:
            block, pending = pending[:block_end], pending[block_end:]
            line_number += len(LINE_END.findall(block))
            yield block
