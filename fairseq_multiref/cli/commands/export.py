"""Write a model for other programs: a Hugging Face folder, or a slim fairseq checkpoint."""

import argparse
import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ...errors import InputError
from ...files import staged

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT")
    parser.add_argument("--huggingface", type=Path, metavar="DIR", help="for transformers and CTranslate2; BART only")
    parser.add_argument(
        "--fairseq", type=Path, metavar="DIR", help="model.pt without the optimizer, and its dictionaries"
    )
    parser.add_argument("--edit-level", type=int, metavar="N", help="the exported model's level; default: its own")


def _refuse_filled(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is there already, and won't be overwritten")


def _check_folders(huggingface: Path | None, fairseq: Path | None) -> list[Path]:
    """The folders to write, once it is clear that they can be."""
    folders = [folder for folder in (huggingface, fairseq) if folder]
    if not folders:
        raise InputError("give --huggingface DIR, --fairseq DIR or both")
    if huggingface and fairseq:
        first, second = huggingface.resolve(), fairseq.resolve()
        if first.is_relative_to(second) or second.is_relative_to(first):
            raise InputError("--huggingface and --fairseq need separate folders")
    for folder in folders:
        _refuse_filled(folder)
    return folders


def run(args: argparse.Namespace) -> None:
    folders = _check_folders(args.huggingface, args.fairseq)

    from ...network.checkpoints import read_checkpoint

    state = read_checkpoint(args.checkpoint)  # a wrong file is refused before fairseq's slow import

    from ...network.loading import load_model
    from ...network.pretrained.export import at_level, write_fairseq, write_huggingface

    loaded = at_level(load_model(args.checkpoint, state), args.edit_level)
    with ExitStack() as stack:  # both folders appear, or neither

        def new_folder(folder: Path) -> Path:
            place = stack.enter_context(staged(folder, last_check=partial(_refuse_filled, folder)))
            place.mkdir()
            return place

        if args.huggingface:
            write_huggingface(loaded, new_folder(args.huggingface))
        if args.fairseq:
            write_fairseq(loaded, state, new_folder(args.fairseq))
    logger.info(f"wrote {' and '.join(map(str, folders))}")
