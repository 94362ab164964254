"""Write a model for other programs: a Hugging Face folder, or a slim fairseq checkpoint."""

import argparse
import logging
from contextlib import ExitStack
from functools import partial
from itertools import permutations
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


def run(args: argparse.Namespace) -> None:
    folders = {kind: folder for kind in ("huggingface", "fairseq") if (folder := getattr(args, kind))}
    if not folders:
        raise InputError("give --huggingface DIR, --fairseq DIR or both")
    if len(folders) > 1 and any(
        one.resolve().is_relative_to(other.resolve()) for one, other in permutations(folders.values())
    ):
        raise InputError("--huggingface and --fairseq need separate folders")
    for folder in folders.values():
        _refuse_filled(folder)

    from ...network.checkpoints import read_checkpoint

    state = read_checkpoint(args.checkpoint)

    from ...network.pretrained.export import write_fairseq, write_huggingface
    from ...network.pretrained.loading import load_model

    task, model = load_model(args.checkpoint, edit_level=args.edit_level)
    task.vocabulary.default_level = task.level
    with ExitStack() as stack:
        for kind, folder in folders.items():
            place = stack.enter_context(staged(folder, last_check=partial(_refuse_filled, folder)))
            place.mkdir()
            if kind == "huggingface":
                write_huggingface(model, task.vocabulary, place)
            else:
                write_fairseq(model, state, task.vocabulary, place)
    logger.info(f"wrote {' and '.join(map(str, folders.values()))}")
