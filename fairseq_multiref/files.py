"""Reading text, and writing files and folders whole or not at all."""

import errno
import gzip
import io
import logging
import os
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import chardet

from .errors import InputError

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 2**31
_GZIP_MAGIC = b"\x1f\x8b"
# chardet names an encoding for any bytes. For damaged Chinese or Russian UTF-8, its confidence is below this.
_MIN_CONFIDENCE = 0.02
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def _check_size(path: str | Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB; split it")


def detect_encoding(data: bytes, path: str | Path) -> str:
    """The likeliest encoding of a file's bytes. `path` is for the error message."""
    # Files in UTF-7 and HZ are valid UTF-8 too, and valid UTF-8 is always read as that.
    found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, exclude_encodings=["utf-7", "hz"])
    if found["encoding"] is None or (data and found["confidence"] < _MIN_CONFIDENCE):
        raise InputError(
            f"{path}: not a text file, or its encoding is unclear; give --encoding (utf-8 names a damaged line)"
        )
    return found["encoding"]


def _decode_lines(data: bytes, path: str | Path, encoding: str | None) -> list[str]:
    """The lines in a file's bytes, without their ends and byte order marks."""
    codec = encoding or detect_encoding(data, path)
    try:
        utf8 = data.decode(codec).encode()  # UTF-8 takes far less memory than one long str
    except LookupError:
        raise InputError(f"{path}: unknown encoding {codec!r}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}:{line}: not valid {codec}; mend the file or give --encoding") from None
    was_utf8 = data.endswith(utf8)  # after a byte order mark, if it has one
    if not encoding and not was_utf8:
        logger.info(f"{path}: read as {codec}; if that is wrong, give --encoding")
    del data  # frees memory for the lines
    return [line.removesuffix("\n").lstrip("\ufeff") for line in io.TextIOWrapper(io.BytesIO(utf8), "utf-8")]


def _read_bytes(path: str | Path) -> bytes:
    """A file's bytes, unpacked if it is gzipped. They are counted as they come: gzip and pipes don't tell a size."""
    _check_size(path, os.path.getsize(path))
    data = io.BytesIO()
    with open(path, "rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
        while chunk := stream.read(2**22):
            data.write(chunk)
            _check_size(path, data.tell())
    return data.getvalue()


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    """A text file's lines, without their ends. Only LF, CRLF and CR end a line.

    The file may be gzipped. Its encoding is detected unless it is given. Raises InputError if it can't be read.
    """
    try:
        return _decode_lines(_read_bytes(path), path, encoding)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: a damaged gzip file ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_zipped_lines(path: str | Path, encoding: str | None = None) -> dict[str, list[str]]:
    """The lines of each file in a zip archive, by a name for messages. Hidden files, as macOS adds, are not read."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            members = [member for member in members if not Path(member.filename).name.startswith(".")]
            _check_size(path, sum(member.file_size for member in members))
            data = {f"{path}/{member.filename}": archive.read(member) for member in members}
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return {name: _decode_lines(content, name, encoding) for name, content in data.items()}


def refuse_overwriting(inputs: Iterable[str | Path | None], outputs: Iterable[Path | None]) -> None:
    """Raises InputError if an output is an input, or a folder that holds one.

    An input may name several files, as SOURCE,REF0,... None, for an option that was not given, is ignored.
    """
    input_paths = []
    for name in filter(None, inputs):
        input_paths.append(Path(name).resolve())
        input_paths += [Path(part).resolve() for part in str(name).split(",") if part]
    for output in filter(None, outputs):
        if any(path.is_relative_to(output.resolve()) for path in input_paths):
            raise InputError(f"{output} {'holds' if output.is_dir() else 'is'} an input, and won't be overwritten")


def check_folder(folder: Path, own_files: Sequence[str], overwrite: bool) -> None:
    """Raises InputError unless a command may replace `folder`.

    It may if the folder is missing or empty, or with `overwrite`, if it holds only the command's earlier results.
    `own_files` are glob patterns of the files that the command writes. The first names one that it always writes.
    """
    paths = sorted(folder.iterdir()) if folder.exists() else []
    holds_results = folder / own_files[0] in paths
    for path in paths:
        if not holds_results or not any(path.match(pattern) for pattern in own_files):
            raise InputError(f"{folder} holds {path.name}, which this command didn't write; choose another --out")
    if paths and not overwrite:
        raise InputError(f"{folder} holds earlier results; give --overwrite to replace them")


def _disk_error(error: Exception) -> int | None:
    """The error number, if the disk refused a write. Libraries in Rust and C++ tell that only in their messages."""
    if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        return error.errno
    rust_error = re.search(r"\(os error (\d+)\)", str(error))  # from safetensors or tokenizers
    if rust_error:
        number = int(rust_error[1])
        return number if number in _DISK_ERRORS else None
    if isinstance(error, RuntimeError) and re.search("PytorchStreamWriter|unexpected pos|iostream error", str(error)):
        return errno.ENOSPC  # torch.save gives no cause, and this is the usual one
    return None


def _keep_permissions(old: Path, new: Path) -> None:
    """Gives `new` the mode and group of what it replaces, and likewise the files in it."""
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    if new.is_dir():
        for child in new.iterdir():
            _keep_permissions(old / child.name, child)
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if new.stat().st_gid != status.st_gid:
        try:
            os.chown(new, -1, status.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # another group must not get the old group's rights
    if stat.S_IMODE(new.stat().st_mode) != mode:
        new.chmod(mode)


@contextmanager
def _errors_named_as(path: Path) -> Iterator[None]:
    """Makes an OSError name the user's `path`, and not the temporary one beside it."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def staged(path: str | Path, last_check: Callable[[], None] | None = None) -> Iterator[Path]:
    """Gives a temporary path to write a file or folder at, which replaces `path` only if the block succeeds.

    `last_check` is called just before that, and may raise. A full disk is an OSError that names `path`.
    """
    path = Path(path).resolve()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not an ordinary file, and won't be replaced")
    with _errors_named_as(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{path.name[:50]}.", dir=path.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        yield new
        if last_check:
            last_check()
        with _errors_named_as(path):
            _keep_permissions(path, new)
            if path.is_dir() and new.is_dir():
                path.rename(old)
            new.replace(path)
    except Exception as error:
        number = _disk_error(error)
        if number:
            raise OSError(number, os.strerror(number), str(path)) from error
        raise
    finally:
        if old.exists() and not path.exists():  # stopped between the two renames
            old.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def staged_folder(folder: Path, own_files: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """Gives an empty folder that replaces `folder`, if `check_folder` allows it both now and when the block ends."""
    check_folder(folder, own_files, overwrite)
    with staged(folder, lambda: check_folder(folder, own_files, overwrite)) as new:
        new.mkdir()
        yield new


def write_text(path: str | Path, text: str) -> None:
    """Writes a file as UTF-8, whole or not at all."""
    with staged(path) as temporary:
        temporary.write_bytes(text.encode())


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Writes the lines as UTF-8, whole or not at all. The file is gzipped if its name ends in .gz."""
    with staged(path) as temporary, open(temporary, "wb") as file:
        stream = gzip.GzipFile("", "wb", 6, file, mtime=0) if str(path).lower().endswith(".gz") else file
        with io.TextIOWrapper(stream, "utf-8", newline="") as text:
            text.writelines(line + "\n" for line in lines)
