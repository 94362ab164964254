"""The entry point. It imports little by itself, so that Ctrl-C is handled from the start."""

import argparse
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType

from ..errors import InputError
from . import commands
from .signals import exit_on_signals


class _PrintVersion(argparse.Action):
    """argparse's own action needs the version beforehand, and looking it up would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"multiref {version('fairseq-multiref')}")
        parser.exit()


def _load_commands(argv: Sequence[str]) -> dict[str, ModuleType]:
    """Each module of `commands` is a command: its docstring is the help, and it has `add_arguments` and `run`.

    If `argv` names a command, only that one is imported.
    """
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if argv and argv[0] in names:
        names = [argv[0]]
    return {name: importlib.import_module(f"{commands.__name__}.{name}") for name in names}


def _build_parser(modules: Mapping[str, ModuleType]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="multiref", description="Tools for grammatical error correction.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, module in modules.items():
        module.add_arguments(subparsers.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def _set_up_output() -> None:
    """Messages go to standard error, and results to standard output."""
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    logging.getLogger("fairseq_multiref").setLevel(logging.INFO)
    logging.raiseExceptions = False  # or a log file on a full disk prints a traceback for each message
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks a character is no reason to stop


def _run(argv: Sequence[str]) -> None:
    modules = _load_commands(argv)
    args = _build_parser(modules).parse_args(argv)
    _set_up_output()
    modules[args.command].run(args)
    sys.stdout.flush()  # if this fails now, and not at exit, it is reported like any other error


def _flush_or_drop_output() -> None:
    """Output that can't be written would fail again when Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and gives its exit status. `argv` is its name and arguments, by default the program's own."""
    try:
        with exit_on_signals():
            _run(sys.argv[1:] if argv is None else argv)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        _flush_or_drop_output()
        if isinstance(error, BrokenPipeError):  # as after `| head`
            return 128 + signal.SIGPIPE
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}", file=sys.stderr)
        return 1
    return 0
