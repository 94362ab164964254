"""Reading text as it arrives, in blocks of whole lines."""

import codecs
import io
import select
from collections.abc import Iterator

from ..errors import InputError
from .sentences import LINE_END, is_wrapped

MAX_LINE = 2**24  # characters
_FIRST_READ, _LARGEST_READ = 2**8, 2**15  # small at first, so that the first answer is quick


def _complete(text: str, more_waits: bool) -> int:
    """How much of the text is whole lines, leaving a wrapped sentence together if possible."""
    start = cut = 0
    for line_end in LINE_END.finditer(text):
        if not is_wrapped(text, start, line_end) and not (more_waits and line_end.end() == len(text)):
            cut = line_end.end()
        start = line_end.end()
    return cut if more_waits and len(text) < _LARGEST_READ else cut or start


def read_blocks(stream: io.BufferedIOBase, name: str, encoding: str) -> Iterator[str]:
    """With their line ends. It never waits for more than one line, so a terminal or a slow pipe gets answers."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=False)
    pending, line, size, ended = "", 1, _FIRST_READ, False

    def fault(before: str, cause: str) -> InputError:
        return InputError(f"{name}:{line + len(LINE_END.findall(pending + before))}: {cause}")

    while not ended:
        data = stream.read1(size)
        more_waits = len(data) == size and (stream.seekable() or bool(select.select([stream], [], [], 0)[0]))
        ended, size = not data, min(4 * size, _LARGEST_READ)
        try:
            text = decoder.decode(data, final=ended)
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)].decode(encoding, "replace")
            raise fault(before, f"not valid {encoding}; mend the file or give --encoding") from None
        if "\0" in text:
            raise fault(text.partition("\0")[0], "a NUL character; if this is text, give --encoding (utf-16-le?)")
        line_end = LINE_END.search(text)
        if len(pending) + (line_end.start() if line_end else len(text)) > MAX_LINE:
            raise fault("", f"the line is longer than the limit of {MAX_LINE:,} characters")
        pending += text
        if cut := len(pending) if ended else line_end and _complete(pending, more_waits):
            block, pending = pending[:cut], pending[cut:]
            line += len(LINE_END.findall(block))
            yield block
