"""Print a checkpoint's architecture, criterion and number of updates."""

import argparse
from dataclasses import asdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT")


def run(args: argparse.Namespace) -> None:
    from ...training.summary import summarise_checkpoint

    for name, value in asdict(summarise_checkpoint(args.checkpoint)).items():
        if value is not None:
            print(f"{name}\t{value}")
