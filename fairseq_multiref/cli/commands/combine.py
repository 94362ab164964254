"""Combine several systems' outputs by a vote on their edits."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError
from ...files import refuse_overwriting, write_lines
from ...scoring import read_gold
from ...scoring.hypotheses import FORMATS
from ...text.language import is_chinese
from ..options import add_language
from ..tables import print_table

if TYPE_CHECKING:
    from ...combining.reading import SystemReader
    from ...combining.trust import Learnt

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "FILE"}
    parser.add_argument("--source", required=True, metavar="FILE", help="a sentence on each line, or a corpus")
    parser.add_argument("--hyp", required=True, help="the outputs of two or more systems", **files)
    parser.add_argument("-o", "--out", required=True, type=Path, help="gets a corrected sentence on each line")
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="T",
        help="the support, from 0 to 1, that an edit must exceed; default: learnt, or else about half of the vote in "
        "English and a third in Chinese",
    )
    add_language(parser)
    dev = parser.add_argument_group("learning", "A dev set teaches the threshold, and how far to trust each system.")
    dev.add_argument("--dev-gold", help="a corpus, or reference files with --dev-source", **files)
    dev.add_argument("--dev-source", metavar="FILE")
    dev.add_argument("--dev-hyp", help="the systems' outputs on the dev set, in the order of --hyp", **files)
    reading = parser.add_argument_group("reading", "These override what is recognised.")
    reading.add_argument("--hyp-format", choices=FORMATS)
    reading.add_argument("--hyp-field", metavar="FIELD", help="the outputs' JSON key, or column name or number from 1")
    reading.add_argument("--encoding")


def _check(args: argparse.Namespace) -> None:
    if len(args.hyp) < 2:
        raise InputError("give --hyp the outputs of at least two systems")
    if args.threshold is not None and not 0 <= args.threshold <= 1:
        raise InputError("--threshold must be from 0 to 1")
    if (args.dev_gold or args.dev_hyp or args.dev_source) and not (args.dev_gold and args.dev_hyp):
        raise InputError("learning needs both --dev-gold and --dev-hyp")
    if args.dev_hyp and len(args.dev_hyp) != len(args.hyp):
        raise InputError(
            f"--hyp has {len(args.hyp)} files but --dev-hyp has {len(args.dev_hyp)}; give one for each system, in order"
        )
    dev_files = [*(args.dev_gold or []), *(args.dev_hyp or []), args.dev_source]
    refuse_overwriting([args.source, *args.hyp, *dev_files], [args.out])


def _learn(args: argparse.Namespace, reader: SystemReader, chinese: bool) -> Learnt:
    """Learns from the dev set, and prints what it has learnt."""
    from ...combining.summaries import dev_table, weight_table
    from ...combining.systems import align_systems
    from ...combining.trust import learn

    name = ", ".join(args.dev_gold)
    gold = read_gold(args.dev_gold, args.dev_source, encoding=args.encoding)
    sources = [record.source for record in gold]
    if is_chinese(sources, args.language) != chinese:
        raise InputError(f"{name} and {args.source} are in different languages; if they are not, give --language")
    systems = reader.read(args.dev_hyp, sources, name)
    aligned = align_systems(sources, systems, chinese, [record.targets for record in gold])
    sentences = [sentence for sentence in aligned if sentence.references]
    learnt = learn(sentences)

    print("On the dev set, counting the edits that are voted on:")
    print_table(dev_table(_numbered(args.dev_hyp), sentences, learnt, chinese))
    print("\nThe log-odds that an edit is right are the base, plus the weight of each system that makes it:")
    print_table(weight_table(learnt.trust))
    print(f"\nLearnt threshold: {learnt.threshold:g}\n")
    return learnt


def _numbered(paths: Sequence[str]) -> list[str]:
    return [f"{number}: {path}" for number, path in enumerate(paths, 1)]


def run(args: argparse.Namespace) -> None:
    from ...combining.reading import SystemReader, read_sources
    from ...combining.summaries import vote_table
    from ...combining.systems import Weigher, align_systems, corrected_texts, default_threshold, elect, equal_votes

    _check(args)
    reader = SystemReader(args.hyp_format, args.encoding, args.hyp_field)
    sources = read_sources(args.source, args.encoding)
    systems = reader.read(args.hyp, sources, args.source)
    chinese = is_chinese(sources, args.language)

    weigh: Weigher = equal_votes
    threshold = default_threshold(chinese)
    if args.dev_gold:
        learnt = _learn(args, reader, chinese)
        weigh, threshold = learnt.trust, learnt.threshold
    if args.threshold is not None:
        threshold = args.threshold

    sentences = align_systems(sources, systems, chinese)
    winners = elect(sentences, weigh, threshold)
    write_lines(args.out, corrected_texts(sentences, winners))
    print_table(vote_table(_numbered(args.hyp), sentences, winners))
    logger.info(f"{args.out}: {sum(map(len, winners)):,} edits in {len(sources):,} lines, at threshold {threshold:g}")
