"""A sample of corrections for the report."""

import random
from collections.abc import Sequence

from .diffs import Piece, diff_pieces
from .runs import Experiment, display_name

Example = dict[str, list[Piece]]  # one sentence: each output, and a reference, as a diff by its label

EXAMPLES = 5
MAX_CHARACTERS = 200


def _outputs(experiment: Experiment, set_name: str) -> dict[str, Sequence[str]]:
    """The first seed's outputs of each system, and of each edit level, by label."""
    outputs = {display_name(system): by_seed[0].hypotheses for system, by_seed in experiment.scores[set_name].items()}
    for system, by_seed in experiment.analyses[set_name].items():
        prefix = "" if system == "levels" else f"{display_name(system)}, "
        for level, texts in enumerate(by_seed[0].outputs, 1):
            outputs[f"{prefix}level {level}"] = texts
    return outputs


def examples(experiment: Experiment, set_name: str) -> list[Example]:
    """A seeded sample of the short sentences on which the systems, or the levels, disagree, if there are any."""
    scorer = experiment.scorers[set_name]
    outputs = _outputs(experiment, set_name)
    short = [index for index, source in enumerate(scorer.sources) if len(source) <= MAX_CHARACTERS]
    disputed = [index for index in short if len({texts[index] for texts in outputs.values()}) > 1]
    pool = disputed or short
    outputs["reference"] = [(record.targets or [record.source])[0] for record in scorer.metric.gold]
    sample = sorted(random.Random(0).sample(pool, min(EXAMPLES, len(pool))))
    return [
        {label: diff_pieces(scorer.sources[index], texts[index], scorer.chinese) for label, texts in outputs.items()}
        for index in sample
    ]
