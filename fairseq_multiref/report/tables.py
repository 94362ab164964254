"""The report's tables, as rows of text."""

import json
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from ..combining.analysis import PERCENTAGES, Analysis, shown
from ..combining.consensus import Consensus
from ..scoring import Score
from ..scoring.significance import bootstrap
from .runs import Part

Rows = list[dict[str, str]]

NAMES = {"cat": "CAT", "mld": "MLD", "avg": "AvgL", "min": "MinL", "two_stage": "AvgL + MinL", "no_token": "no token"}
NAMES["levels"] = "default level"
COMMON_TYPE = 100  # as in the paper, a type counts if it is seen over this many times


def _spread(values: Sequence[float]) -> str:
    return f"{100 * fmean(values):.2f}" + (f" ± {100 * stdev(values):.2f}" if len(values) > 1 else "")


def _means(runs: Sequence[dict[str, float]]) -> dict[str, float]:
    return {key: fmean(run[key] for run in runs) for key in runs[0]}


def _with_paper(rows: dict[str, dict[str, str]], part: Part, name: str, heading: str) -> Rows:
    papers = {system: part.paper.get((system, name), "") for system in rows}
    return [
        {heading: NAMES.get(system, system)} | row | ({"paper": papers[system]} if any(papers.values()) else {})
        for system, row in rows.items()
    ]


def _scores(part: Part, name: str) -> dict[str, list[Score]]:
    """By system, for each seed. A system with edit levels is followed by the consensus of its levels."""
    scores = {}
    for system in part.seeds:
        scores[system] = [output.score for output in part.outputs[system, name]]
        for analysis in part.analyses.get(name, {}).get(system, []):
            consensus = Consensus(analysis.levels.chinese)
            texts = [consensus(proposals)[0] for proposals in analysis.proposals]
            scores.setdefault(f"{system}, consensus", []).append(analysis.score(texts))
    return scores


def systems(part: Part, name: str) -> Rows:
    """The test resamples sentences, with each sentence's statistics averaged over a system's seeds."""
    scores = _scores(part, name)
    pooled = [replace(own[0], statistics=np.mean([one.statistics for one in own], 0)) for own in scores.values()]
    rows = {}
    for (system, own), test in zip(scores.items(), bootstrap(part.scorers[name].metric, pooled), strict=True):
        values = [score.values for score in own]
        row = {title: _spread([one[key] for one in values]) for key, title in PERCENTAGES.items() if key in values[0]}
        row["edit rate"] = f"{_means(values)['edit_rate']:.3f}"
        rows[system] = {"seeds": str(len(own))} | row | {"p": f"{test.p:.3f}" if test.p else ""}
    return _with_paper(rows, part, name, "system")


def leakage(part: Part) -> Rows:
    """How many records of each set have a cognate in each training corpus."""
    return [
        {
            "set": found.set_name,
            "training data": found.training,
            "records": f"{found.records:,}",
            "leaked": f"{found.leaked:,}",
            "share": f"{found.share:.1%}",
        }
        for found in part.leakage
    ]


def checkpoints(part: Part) -> Rows:
    """For each model that was trained here, the update of the decoded checkpoint and the last one."""
    rows = []
    for (system, seed), chosen in part.chosen_updates.items():
        log = part.log(system, seed, "train")
        if not log:
            continue
        switch = part.switch(system, seed)
        if switch is None:
            second_stage = ""
        elif chosen > switch:
            second_stage = f"{chosen - switch:,}"
        else:
            second_stage = "none: this is an AvgL model"
        rows.append(
            {
                "system": NAMES.get(system, system),
                "seed": seed,
                "chosen update": f"{chosen:,}",
                "last update": f"{int(log[-1]['num_updates']):,}",
                "second-stage updates": second_stage,
            }
        )
    return rows


def levels(part: Part, name: str, system: str) -> Rows:
    """The paper's table, as the mean over seeds."""
    tables = [analysis.table(part.lm) for analysis in part.analyses[name][system]]
    runs = (
        {"no_token": [one.score.values for one in part.outputs["no_token", name]]} if "no_token" in part.seeds else {}
    )
    runs |= {row: [table[row] for table in tables] for row in tables[0]}
    main, rows = part.scorers[name].metric.main, {}
    for row, values in runs.items():
        rows[row] = shown(_means(values)) | {PERCENTAGES[main]: _spread([one[main] for one in values])}
    return _with_paper(rows, part, name, "output")


def recall_by_type(analysis: Analysis) -> Rows:
    """For the first seed, by the gold's own types."""
    by_level = [score.types for score in analysis.scores]
    seen = {kind: counts.tp + counts.fn for kind, counts in by_level[0].items()}
    return [
        {"type": kind, "errors": str(seen[kind])}
        | {f"level {level}": f"{100 * types[kind].ratios(1)[1]:.1f}" for level, types in enumerate(by_level, 1)}
        for kind in sorted(seen, key=lambda kind: -seen[kind])
        if seen[kind] > COMMON_TYPE and all(kind in types for types in by_level)
    ]


def overlap(part: Part) -> Rows:
    """What `multiref selections` found."""
    if "two_stage" not in part.seeds or not (part.folder / "selections" / ".done").exists():
        return []
    found = json.loads((part.folder / "selections" / "output").read_bytes())
    return [
        {
            key.replace("_", " "): f"{value:.2%}" if isinstance(value, float) else str(value)
            for key, value in found.items()
        }
    ]
