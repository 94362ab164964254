"""The options of commands that run a `Corrector`: its device, its search and its guards."""

import argparse
import gc
from typing import TYPE_CHECKING, Any

from ..network.kernel_cache import limit_kernel_cache

if TYPE_CHECKING:
    from ..correction import Corrector


def probability(text: str) -> float:
    """An argparse type: a number from 0 to 1."""
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1")
    return float(text)


def add_guards(group: argparse._ArgumentGroup) -> None:
    """Adds --edit-names and --no-guard-meaning."""
    group.add_argument("--edit-names", action="store_true", help="let the model change capitalised words")
    group.add_argument(
        "--no-guard-meaning",
        dest="guard_meaning",
        action="store_false",
        help="let the model change negations and numbers, and delete, add or swap content words",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    """Adds --device, --precision and --beam."""
    group = parser.add_argument_group("model")
    group.add_argument("--device", help="default: cuda if there is a GPU, else cpu")
    group.add_argument("--precision", choices=["auto", "fp32", "bf16", "int8"], default="auto")
    group.add_argument("--beam", type=int, default=12, help="the most hypotheses open at a time; default: 12")


def load_corrector(model: str, args: argparse.Namespace, **options: Any) -> Corrector:
    """Loads `model` with the options of `add_model` and more of `Corrector.load`, and sets the process up for it."""
    from ..correction import Corrector
    from ..network.allocator import keep_freed_memory

    limit_kernel_cache(256)
    corrector = Corrector.load(model, device=args.device, precision=args.precision, beam=args.beam, **options)
    keep_freed_memory()
    gc.freeze()  # torch and fairseq leave a million objects, which every full collection would visit
    return corrector
