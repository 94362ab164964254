"""Describe corpora: their sources, references and edit rates."""

import argparse
import json
from pathlib import Path
from typing import Any

from ...corpus.statistics import describe, plot_histograms
from ...errors import InputError
from ...files import refuse_overwriting
from .. import options
from ..tables import print_table

_PICTURES = (".png", ".svg", ".pdf")
_BAR = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="each is described by itself")
    parser.add_argument("--json", action="store_true", help="shares from 0 to 1; a list for several files")
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help=f"the histograms, as {', '.join(_PICTURES)}")
    options.add_reading(parser)


def _labels(names: list[str]) -> list[str]:
    """The files' own names, or their whole paths if those aren't enough to tell them apart."""
    short = [Path(name.split(",")[0]).name for name in names]
    return short if len(set(short)) == len(short) else names


def _shown(key: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.1%}" if key.startswith("share") else f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else value or "-"


def _print(reports: dict[str, dict[str, Any]]) -> None:
    keys = [key for key in next(iter(reports.values())) if key != "histogram"]
    print_table(
        [{"": key.replace("_", " ")} | {name: _shown(key, one[key]) for name, one in reports.items()} for key in keys]
    )
    for name, report in reports.items():
        if report["pairs"]:
            print(f"\nEdit rates of {name}")
            tallest = max(report["histogram"].values())
            for label, count in report["histogram"].items():
                bar = "#" * round(_BAR * count / tallest)
                print(f"{label:>7} {count:>10,} {count / report['pairs']:>6.1%} {bar}".rstrip())


def run(args: argparse.Namespace) -> None:
    if args.plot and args.plot.suffix.lower() not in _PICTURES:
        raise InputError(f"{args.plot}: a picture's name must end in one of {', '.join(_PICTURES)}")
    refuse_overwriting(args.files, [args.plot])
    reports = [describe(options.read(args, name)) for name in args.files]
    labelled = dict(zip(_labels(args.files), reports, strict=True))
    if args.plot:
        plot_histograms(labelled, args.plot)
    if args.json:
        named = [{"corpus": name} | report for name, report in zip(args.files, reports, strict=True)]
        print(json.dumps(named if len(named) > 1 else named[0], ensure_ascii=False))
    else:
        _print(labelled)
