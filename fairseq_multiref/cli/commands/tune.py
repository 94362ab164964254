"""Pick a model's decoding settings on a dev set, and store them in a slim checkpoint."""

import argparse
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...files import refuse_overwriting
from ..model_options import add_guards, add_model, load_corrector, probability
from ..scoring_options import add_gold, make_scorer
from ..tables import print_table

if TYPE_CHECKING:
    from ...correction.tuning import Trial
    from ...network.tuned import TunedSettings

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT")
    parser.add_argument("-o", "--out", required=True, type=Path, help="the checkpoint with the best settings")
    parser.add_argument("--json", action="store_true", help="print every trial as JSON, with scores from 0 to 1")
    add_gold(parser)
    values = parser.add_argument_group("values to try", "Every combination is tried, at each edit level too.")
    values.add_argument(
        "--min-confidence", nargs="+", type=probability, metavar="P", help="default: 0 to 0.95, in steps of 0.05"
    )
    values.add_argument(
        "--consensus-threshold",
        nargs="+",
        type=probability,
        metavar="T",
        help="for a model with edit levels; default: 0.25 to 0.85, in steps of 0.1",
    )
    values.add_argument(
        "--edit-bias", nargs="+", type=float, default=[], metavar="B", help="for anchored_bert; each takes a search"
    )
    add_guards(parser.add_argument_group("guards", "As for `multiref correct`. They are not stored."))
    add_model(parser)


def _as_options(settings: TunedSettings) -> str:
    """The settings as options of `multiref correct`."""
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.to_state().items())


def _row(trial: Trial, beta: float) -> dict[str, str]:
    row = {"min confidence": f"{trial.settings.min_confidence:g}", "edits": f"{trial.edits:,}"}
    for name, title in {"precision": "P", "recall": "R", "f": f"F{beta:g}", "gleu": "GLEU"}.items():
        if name in trial.values:
            row[title] = f"{100 * trial.values[name]:.2f}"
    return row


def _print_tables(leaders: Sequence[Trial], best_curve: Sequence[Trial], beta: float) -> None:
    """`leaders` are the best trial of each way to decode, and `best_curve` is all trials of the best way."""
    if len(leaders) > 1:
        rows = []
        for trial in leaders:
            rows.append({"decoding": _as_options(replace(trial.settings, min_confidence=None))} | _row(trial, beta))
        print_table(rows)
        print(f"\nWith {_as_options(replace(best_curve[0].settings, min_confidence=None))}:")
    print_table([_row(trial, beta) for trial in best_curve])


def _as_json(trial: Trial) -> dict[str, object]:
    return {"settings": trial.settings.to_state(), "edits": trial.edits, **trial.values}


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ...correction.tuning import CONFIDENCES, CONSENSUS_THRESHOLDS, best_trial, try_settings
    from ...network.tuned import write_tuned

    if not Path(args.checkpoint).is_file():
        raise InputError(f"{args.checkpoint}: no such file; tune takes one checkpoint, not an ensemble or a folder")
    if args.out.is_dir():
        raise InputError(f"{args.out} is a folder; give -o the name of a file")
    refuse_overwriting([args.checkpoint, *args.gold, args.source], [args.out])
    scorer = make_scorer(args)
    decoder = load_corrector(args.checkpoint, args).decoder
    if args.consensus_threshold and decoder.vocabulary.levels is None:
        raise InputError(f"--consensus-threshold needs a model with edit levels, and {args.checkpoint} has none")

    confidences = sorted(set(args.min_confidence or CONFIDENCES))
    thresholds = sorted(set(args.consensus_threshold or CONSENSUS_THRESHOLDS))
    options = {"language": args.language, "edit_names": args.edit_names, "guard_meaning": args.guard_meaning}
    trials = try_settings(decoder, scorer, confidences, thresholds, sorted(set(args.edit_bias)), **options)
    curves = list(tqdm(trials, unit=" curves", disable=None, leave=False))
    leaders = [best_trial(curve) for curve in curves]
    best = best_trial(leaders)
    if not any(trial.edits for curve in curves for trial in curve):
        logger.warning("the model made no edit to the dev set under any setting, so the choice means nothing")
    write_tuned(args.checkpoint, best.settings, args.out)

    if args.json:
        all_trials = [_as_json(trial) for curve in curves for trial in curve]
        print(json.dumps({"best": _as_json(best), "trials": all_trials, "signature": scorer.signature}))
    else:
        _print_tables(leaders, curves[leaders.index(best)], scorer.metric.settings.beta)
        print(f"\nBest: {100 * best.main:.2f}, with {_as_options(best.settings)}")
        print(scorer.signature)
    logger.info(f"{args.out}: stored {_as_options(best.settings)}")
