"""The options of commands that score: the metric, the gold and its language."""

import argparse
import dataclasses

from ..errors import InputError
from ..scoring import PRESETS, Scorer, Settings, read_gold
from ..scoring.settings import CHOICES
from . import options


def _preset_name(text: str) -> str:
    return text.lower().replace("-", "")


def add_gold(parser: argparse.ArgumentParser) -> None:
    """Adds --metric, --preset, --gold, --source, --language and the options for reading the gold."""
    parser.add_argument("--metric", choices=CHOICES["metric"])
    parser.add_argument("--preset", choices=PRESETS, type=_preset_name, help="a benchmark's metric and settings")
    parser.add_argument(
        "--gold", nargs="+", required=True, metavar="FILE", help="a corpus, or reference files with --source"
    )
    parser.add_argument("--source", metavar="FILE", help="the sentences that the reference files correct")
    options.add_language(parser)
    options.add_reading(parser)


def settings(args: argparse.Namespace) -> Settings:
    """The preset's or the metric's settings, with any that the command's own options change."""
    given = {}
    for field in dataclasses.fields(Settings):
        value = getattr(args, field.name, None)
        if value is not None:
            given[field.name] = value
    if not args.preset:
        if not args.metric:
            raise InputError("give --metric or --preset")
        return Settings(**given)
    preset = PRESETS[args.preset]
    if args.metric not in (None, preset.metric):
        raise InputError(f"--preset {args.preset} is scored with {preset.metric}, not {args.metric}")
    return dataclasses.replace(preset, **given)


def make_scorer(args: argparse.Namespace) -> Scorer:
    """Reads the gold that the options of `add_gold` name."""
    chosen = settings(args)
    gold = read_gold(args.gold, args.source, args.format, args.encoding, options.fields(args), args.language)
    return Scorer(gold, chosen, name=", ".join(args.gold), language=args.language)
