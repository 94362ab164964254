"""Describe corpora: their sources, references and edit rates."""

import argparse
import json
from dataclasses import asdict, fields
from pathlib import Path

from ...corpus.statistics import Statistics, describe, plot_histograms
from ...errors import InputError
from ...files import refuse_overwriting
from .. import options
from ..tables import print_table

_PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_BAR_WIDTH = 40  # characters in a histogram's longest bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="each is described by itself")
    parser.add_argument("--json", action="store_true", help="shares from 0 to 1; a list for several files")
    parser.add_argument(
        "--plot", type=Path, metavar="PICTURE", help=f"the histograms, as {', '.join(_PICTURE_SUFFIXES)}"
    )
    options.add_language(parser)
    options.add_reading(parser)


def _labels(names: list[str]) -> list[str]:
    """The files' own names, or their whole paths if those aren't enough to tell them apart."""
    short_names = [Path(name.split(",")[0]).name for name in names]
    return short_names if len(set(short_names)) == len(names) else names


def _format_figure(name: str, value: float | int | str | None) -> str:
    if isinstance(value, float):
        return f"{value:.1%}" if name.startswith("share") else f"{value:.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return value or "-"


def _print_figures(corpora: dict[str, Statistics]) -> None:
    """A table with a row for each figure, and a column for each corpus."""
    rows = []
    for field in fields(Statistics):
        if field.name != "histogram":
            row = {"": field.name.replace("_", " ")}
            for label, statistics in corpora.items():
                row[label] = _format_figure(field.name, getattr(statistics, field.name))
            rows.append(row)
    print_table(rows)


def _print_histogram(label: str, statistics: Statistics) -> None:
    print(f"\nEdit rates of {label}")
    largest = max(statistics.histogram.values())
    for bin_label, count in statistics.histogram.items():
        bar = "#" * round(_BAR_WIDTH * count / largest)
        print(f"{bin_label:>7} {count:>10,} {count / statistics.pairs:>6.1%} {bar}".rstrip())


def _describe(name: str, args: argparse.Namespace) -> Statistics:
    records = options.read(args, name)
    return describe(records, options.is_chinese_corpus(args, records))


def run(args: argparse.Namespace) -> None:
    if args.plot and args.plot.suffix.lower() not in _PICTURE_SUFFIXES:
        raise InputError(f"{args.plot}: a picture's name must end in one of {', '.join(_PICTURE_SUFFIXES)}")
    refuse_overwriting(args.files, [args.plot])
    described = [_describe(name, args) for name in args.files]
    corpora = dict(zip(_labels(args.files), described, strict=True))
    if args.plot:
        plot_histograms(corpora, args.plot)
    if args.json:
        rows = [{"corpus": name} | asdict(statistics) for name, statistics in zip(args.files, described, strict=True)]
        print(json.dumps(rows if len(rows) > 1 else rows[0], ensure_ascii=False))
        return
    _print_figures(corpora)
    for label, statistics in corpora.items():
        if statistics.pairs:
            _print_histogram(label, statistics)
