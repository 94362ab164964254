"""Average the weights of checkpoints that have one architecture and vocabulary."""

import argparse
import logging
from pathlib import Path

from ...files import refuse_overwriting, staged

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoints", nargs="+", metavar="CHECKPOINT", help="of one run, or tuned from one model")
    parser.add_argument("-o", "--out", required=True, type=Path, help="has the first one's settings, and no optimizer")


def run(args: argparse.Namespace) -> None:
    import torch

    from ...network.averaging import average_checkpoints

    refuse_overwriting(args.checkpoints, [args.out])
    state = average_checkpoints(args.checkpoints)
    with staged(args.out) as place:
        torch.save(state, place)
    logger.info(f"{args.out}: the average of {len(args.checkpoints)} checkpoints")
