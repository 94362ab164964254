"""Patches to how fairseq's commands read input and fail."""

import fileinput
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ..errors import InputError
from .patching import command, wrap


def _read_typed_lines(original: object, path: str, buffer_size: int) -> Iterator[list[str]]:
    """Read fairseq-interactive's input in buffers. Its own reader strips each line, and keeps a byte order mark."""
    try:
        with fileinput.input(path, encoding="utf-8") as file:
            while lines := [line.lstrip("\ufeff").rstrip("\r\n") for line in islice(file, buffer_size)]:
                "".join(lines).encode()  # raises for bad bytes, which standard input lets through
                yield lines
    except (OSError, UnicodeError) as error:
        raise InputError(f"can't read {'standard input' if path == '-' else path} as UTF-8 text: {error}") from None


def _report(original: Callable[..., Any], kind: type, error: BaseException, traceback: object) -> None:
    """Show bad input as one line, and any other error with its traceback."""
    if isinstance(error, InputError):
        print(f"error: {error}", file=sys.stderr)
    else:
        original(kind, error, traceback)


def install() -> None:
    interactive = command("interactive")
    if interactive:
        wrap(interactive, "buffered_read", _read_typed_lines)
    # fairseq's use of hydra and torch draws a screenful of warnings that no user can act on.
    warnings.filterwarnings("ignore", module=r"hydra\.")
    warnings.filterwarnings(
        "ignore", message=r"(?s).*(ConfigStore schema|torch\.cuda\.amp|'pin_memory'|mismatched key_padding)"
    )
    wrap(sys, "excepthook", _report)
    os.environ.setdefault("HYDRA_FULL_ERROR", "1")  # or hydra prints a traceback of its own
