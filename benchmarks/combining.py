"""`multiref combine` on seven published systems' CoNLL-14 outputs: with its defaults, and learning from BEA dev."""

import argparse
from pathlib import Path

from common import BIN, measure, publish

from fairseq_multiref.scoring import Scorer, read_gold, read_hypotheses


def run(args: argparse.Namespace, scratch: Path) -> None:
    sets = args.pillars / "data" / "evaluation_sets"
    systems = args.pillars / "data" / "system_preds" / "single_systems"
    test = sorted(systems.glob("*___nucle14_2a.txt"))
    dev = [path.with_name(path.name.replace("nucle14_2a", "bea-dev")) for path in test]
    outputs = {path.name.split("___")[0]: path for path in test}
    for name, options in {
        "`combine`": [],
        "`combine`, learning from BEA dev": ["--dev-gold", sets / "bea-dev.m2", "--dev-hyp", *dev],
    }.items():
        outputs[name] = scratch / f"{len(outputs)}.txt"
        inputs = ["--source", sets / "nucle14-2a.txt", "--hyp", *test]
        print(measure(BIN / "multiref", "combine", *inputs, *options, "-o", outputs[name]).output)

    gold = read_gold([str(args.data / "conll14" / "official-2014.combined.m2")])
    scorer = Scorer(gold, "conll14")
    rows: list[dict[str, object]] = []
    for name, path in outputs.items():
        values = scorer.score(read_hypotheses(path, len(gold))).values
        figures = {"P": values["precision"], "R": values["recall"], "F0.5": values["f"]}
        rows.append({"System": name} | {title: f"{100 * figure:.2f}" for title, figure in figures.items()})
    publish("combining", rows)
