"""Write the tables and plots of a recipe's runs, as RUNS/report.html and RUNS/report.md."""

import argparse
import logging
from pathlib import Path

from ...files import write_text

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", metavar="RUNS", type=Path, help="a recipe's --out, or a folder of several")


def run(args: argparse.Namespace) -> None:
    from ...report.page import Report
    from ...report.runs import find_experiments

    report = Report(find_experiments(args.runs))
    write_text(args.runs / "report.html", report.html())
    markdown = report.markdown()
    write_text(args.runs / "report.md", markdown)
    print(markdown)
    logger.info(f"The plots and examples are in {args.runs / 'report.html'}")
