"""The report's tables. Each is a list of rows, and a row maps column headings to text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from ..combining.analysis import PERCENTAGES, Analysis, shown
from ..combining.consensus import Consensus
from ..scoring import Score
from ..scoring.significance import bootstrap
from .figures import percent
from .runs import Experiment, display_name

Rows = list[dict[str, str]]

COMMON_TYPE = 100  # as in Hotate et al. (2019), recall is shown for the error types with more errors than this


def _mean_and_deviation(by_seed: Sequence[float]) -> str:
    """As percentages. The deviation is the sample's, and needs two seeds."""
    if len(by_seed) == 1:
        return percent(by_seed[0])
    return f"{percent(fmean(by_seed))} ± {percent(stdev(by_seed))}"


def _means(by_seed: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: fmean(figures[name] for figures in by_seed) for name in by_seed[0]}


def _labelled(rows: dict[str, dict[str, str]], heading: str, experiment: Experiment, set_name: str) -> Rows:
    """Puts each row's name first, under `heading`, and adds a column of published scores if there are any."""
    published = {name: experiment.manifest.paper_scores.get((name, set_name), "") for name in rows}
    table = []
    for name, cells in rows.items():
        row = {heading: display_name(name), **cells}
        if any(published.values()):
            row["paper"] = published[name]
        table.append(row)
    return table


def _consensus_score(analysis: Analysis) -> Score:
    consensus = Consensus(analysis.levels.chinese)
    return analysis.score([consensus(proposals)[0] for proposals in analysis.proposals])


def _pooled(by_seed: Sequence[Score]) -> Score:
    """A score to resample, in which each sentence's statistics are their mean over the seeds."""
    return replace(by_seed[0], statistics=np.mean([score.statistics for score in by_seed], axis=0).tolist())


def systems(experiment: Experiment, set_name: str) -> Rows:
    """Each system's scores over its seeds, and its p-value against the first system.

    A system with edit levels is followed by a row for the consensus of its levels.
    """
    scores: dict[str, list[Score]] = {}
    for system, by_seed in experiment.scores[set_name].items():
        scores[system] = by_seed
        if analyses := experiment.analyses[set_name].get(system):
            scores[f"{system}, consensus"] = [_consensus_score(analysis) for analysis in analyses]
    tests = bootstrap(experiment.scorers[set_name].metric, [_pooled(by_seed) for by_seed in scores.values()])

    rows = {}
    for (system, by_seed), test in zip(scores.items(), tests, strict=True):
        row = {"seeds": str(len(by_seed))}
        for name, heading in PERCENTAGES.items():
            if name in by_seed[0].values:
                row[heading] = _mean_and_deviation([score.values[name] for score in by_seed])
        row["edit rate"] = f"{fmean(score.edit_rate for score in by_seed):.3f}"
        row["p"] = "" if test.p is None else f"{test.p:.3f}"
        rows[system] = row
    return _labelled(rows, "system", experiment, set_name)


def leakage(experiment: Experiment) -> Rows:
    """How many records of each set have a cognate in each training corpus."""
    return [
        {
            "set": found.set_name,
            "training data": found.data_bin,
            "records": f"{found.records:,}",
            "leaked": f"{found.leaked:,}",
            "share": f"{found.share:.1%}",
        }
        for found in experiment.leakage
    ]


def checkpoints(experiment: Experiment) -> Rows:
    """For each model that the recipe trained, the update of the checkpoint that decoded, and the last update."""
    rows = []
    for run in experiment.trained_runs:
        checkpoint = experiment.manifest.checkpoints.get(run)
        if checkpoint is None or checkpoint.first_stage_updates is None:
            second_stage = ""
        elif checkpoint.updates > checkpoint.first_stage_updates:
            second_stage = f"{checkpoint.updates - checkpoint.first_stage_updates:,}"
        else:
            second_stage = "none: this is an AvgL model"
        rows.append(
            {
                "system": display_name(run.system),
                "seed": run.seed,
                "chosen update": f"{checkpoint.updates:,}" if checkpoint else "not recorded",
                "last update": f"{experiment.logs[run].last_update:,}",
                "second-stage updates": second_stage,
            }
        )
    return rows


def levels(experiment: Experiment, set_name: str, system: str) -> Rows:
    """The table of `multiref levels`, averaged over seeds, after the model without level tokens if there is one."""
    figures: dict[str, list[dict[str, float]]] = {}  # by row, for each seed
    if "no_token" in experiment.runs:
        figures["no_token"] = [score.values for score in experiment.scores[set_name]["no_token"]]
    for analysis in experiment.analyses[set_name][system]:
        for name, values in analysis.table(experiment.manifest.language_model).items():
            figures.setdefault(name, []).append(values)

    main = experiment.scorers[set_name].metric.main
    rows = {}
    for name, by_seed in figures.items():
        rows[name] = shown(_means(by_seed))
        rows[name][PERCENTAGES[main]] = _mean_and_deviation([values[main] for values in by_seed])
    return _labelled(rows, "output", experiment, set_name)


def recall_by_type(by_level: Sequence[Score]) -> Rows:
    """Each edit level's recall of the common error types, most common first. `by_level` starts at level 1.

    Levels may be scored against different references, so each recall is over that level's own number of errors.
    The column "errors" is level 1's.
    """
    errors = {edit_type: counts.tp + counts.fn for edit_type, counts in by_level[0].types.items()}
    rows = []
    for edit_type in sorted(errors, key=lambda edit_type: -errors[edit_type]):
        if errors[edit_type] <= COMMON_TYPE:
            break
        row = {"type": edit_type, "errors": str(errors[edit_type])}
        for level, score in enumerate(by_level, 1):
            tp, _, fn = score.types.get(edit_type, (0, 0, 0))
            row[f"level {level}"] = f"{100 * tp / (tp + fn):.1f}" if tp + fn else ""
        rows.append(row)
    return rows


def selections(experiment: Experiment) -> Rows:
    """How often MLD and MinL pick the same reference, if the recipe ran `multiref selections`."""
    folder = experiment.folder / "selections"
    if "two_stage" not in experiment.runs or not (folder / ".done").exists():
        return []
    row = {}
    for name, value in json.loads((folder / "output").read_bytes()).items():
        row[name.replace("_", " ")] = f"{value:.2%}" if isinstance(value, float) else str(value)
    return [row]
