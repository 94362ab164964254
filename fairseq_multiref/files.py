"""Reading text, and writing files and folders whole or not at all."""

import io
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import chardet

from .errors import InputError

MAX_FILE_BYTES = 2**31
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_detect = partial(chardet.detect, include_encodings=ENCODINGS, no_match_encoding="utf-8", max_bytes=2**25)


def _check_size(path: str | Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB; split it")


def _decode_lines(data: bytes, path: str | Path, encoding: str | None) -> list[str]:
    try:
        encoding = encoding or _detect(data)["encoding"]
        if encoding is None:
            raise InputError(f"{path}: not a text file")
        data = data.decode(encoding).encode()  # UTF-8 takes far less memory than one long str
    except LookupError:
        raise InputError(f"{path}: unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not valid {encoding}; mend the file or give --encoding") from None
    return [line.removesuffix("\n").lstrip("\ufeff") for line in io.TextIOWrapper(io.BytesIO(data), "utf-8")]


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    """A text file's lines, without their ends. Only LF, CRLF and CR end a line."""
    try:
        _check_size(path, Path(path).stat().st_size)
        return _decode_lines(Path(path).read_bytes(), path, encoding)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_zipped_lines(path: str | Path, encoding: str | None = None) -> dict[str, list[str]]:
    """The lines of each file in a zip archive, by a name for messages. Hidden files, as macOS adds, are not read."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if not (one.is_dir() or Path(one.filename).name[0] == ".")]
            _check_size(path, sum(member.file_size for member in members))
            data = {f"{path}/{member.filename}": archive.read(member) for member in members}
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return {name: _decode_lines(content, name, encoding) for name, content in data.items()}


def refuse_overwriting(inputs: Iterable[str | Path | None], outputs: Iterable[Path | None]) -> None:
    """No output may be an input, or a folder that holds one. An input may be named as SOURCE,REF0,..."""
    read = [Path(part).resolve() for name in inputs if name for part in [str(name), *str(name).split(",")] if part]
    for path in filter(None, outputs):
        if any(one.is_relative_to(path.resolve()) for one in read):
            raise InputError(f"{path} {'holds' if path.is_dir() else 'is'} an input, and won't be overwritten")


def check_folder(folder: Path, own_files: Sequence[str], overwrite: bool) -> None:
    """Before a folder of results is replaced. `own_files` match what the command writes, the first always."""
    paths = sorted(folder.iterdir()) if folder.exists() else []
    ours = folder / own_files[0] in paths
    if foreign := [path.name for path in paths if not (ours and any(map(path.match, own_files)))]:
        raise InputError(f"{folder} holds {foreign[0]}, which this command didn't write; choose another --out")
    if paths and not overwrite:
        raise InputError(f"{folder} holds earlier results; give --overwrite to replace them")


@contextmanager
def staged(path: str | Path) -> Iterator[Path]:
    """A place to write a file or folder, which takes the place of `path` only if the block succeeds."""
    path = Path(path).resolve()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not an ordinary file, and won't be replaced")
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


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with staged(path) as place, open(place, "w", encoding="utf-8", newline="") as file:
        file.writelines(line + "\n" for line in lines)
