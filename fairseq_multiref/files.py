"""Reading text, and writing files and folders whole or not at all."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import chardet

from .errors import InputError

MAX_FILE_BYTES = 2**31
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_detect = partial(chardet.detect, include_encodings=ENCODINGS, no_match_encoding="utf-8", max_bytes=2**25)


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    """A text file's lines, without their ends. Only LF, CRLF and CR end a line."""
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB; split it")
        data = Path(path).read_bytes()
        encoding = encoding or _detect(data)["encoding"]
        if encoding is None:
            raise InputError(f"{path}: not a text file")
        text = data.decode(encoding)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except LookupError:
        raise InputError(f"{path}: unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not valid {encoding}; mend the file or give --encoding") from None
    return [line.removesuffix("\n").lstrip("\ufeff") for line in io.StringIO(text, newline=None)]


@contextmanager
def staged(path: str | Path) -> Iterator[Path]:
    """A place to write a file or folder, which takes the place of `path` only if the block succeeds."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    try:
        yield scratch / "new"
        if path.is_dir() and (scratch / "new").is_dir():
            path.rename(scratch / "old")
        (scratch / "new").replace(path)
    finally:
        shutil.rmtree(scratch)


def write_text(path: str | Path, text: str) -> None:
    with staged(path) as place:
        place.write_bytes(text.encode())
