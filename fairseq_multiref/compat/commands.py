"""Patches to how fairseq's commands start, read input and fail."""

import argparse
import fileinput
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import torch
from fairseq import options

from ..errors import InputError
from .patching import command, wrap


def _parse_args(original: Callable[..., Any], parser: argparse.ArgumentParser, *rest: Any, **named: Any) -> Any:
    # The task comes from the command line alone, never from the checkpoint.
    if parser.get_default("task") == "translation":
        parser.set_defaults(task="multiref")
    parsed = original(parser, *rest, **named)
    args = parsed[0] if isinstance(parsed, tuple) else parsed
    # fairseq's --bf16 implies a TPU, and casts the weights. Autocast keeps them in fp32.
    if getattr(args, "bf16", False) and "--tpu" not in sys.argv:
        args.tpu = False
        if args.task == "multiref" and not args.memory_efficient_bf16:
            args.bf16, args.precision = False, "bf16"
    if hasattr(args, "update_freq") and int(os.environ.get("WORLD_SIZE", 1)) > 1 and "LOCAL_RANK" in os.environ:
        _join_torchrun(args)
    return parsed


def _join_torchrun(args: argparse.Namespace) -> None:
    """fairseq overlooks torchrun on a node with under two GPUs, where each process would train alone."""
    args.distributed_init_method, args.distributed_no_spawn = "env://", True
    args.distributed_world_size, args.distributed_rank = (int(os.environ["WORLD_SIZE"]), int(os.environ["RANK"]))
    args.device_id = int(os.environ["LOCAL_RANK"])
    if args.cpu or not torch.cuda.is_available():
        args.distributed_backend = "gloo"


def _read_typed_lines(original: object, path: str, buffer_size: int) -> Iterator[list[str]]:
    """fairseq-interactive strips its input, and would pass a byte order mark to the model."""
    try:
        with fileinput.input(path, encoding="utf-8") as file:
            while lines := [line.lstrip("\ufeff").rstrip("\r\n") for line in islice(file, buffer_size)]:
                "".join(lines).encode()  # standard input lets bad bytes through
                yield lines
    except (OSError, UnicodeError) as error:
        raise InputError(f"can't read {'standard input' if path == '-' else path} as UTF-8 text: {error}") from None


def _report(original: Callable[..., Any], kind: type, error: BaseException, traceback: object) -> None:
    if isinstance(error, InputError):
        print(f"error: {error}", file=sys.stderr)
    else:
        original(kind, error, traceback)


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse_args)
    if interactive := command("interactive"):
        wrap(interactive, "buffered_read", _read_typed_lines)
    # fairseq's use of hydra and torch draws a screenful of warnings that no user can act on.
    warnings.filterwarnings("ignore", module=r"hydra\.")
    warnings.filterwarnings(
        "ignore", message=r"(?s).*(ConfigStore schema|torch\.cuda\.amp|'pin_memory'|mismatched key_padding)"
    )
    wrap(sys, "excepthook", _report)
    os.environ.setdefault("HYDRA_FULL_ERROR", "1")  # or hydra prints a traceback of its own
