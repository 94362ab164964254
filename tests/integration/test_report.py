"""The report of a made-up run on a Chinese set, whose scores can be worked out by hand."""

import json
from statistics import fmean, stdev

import pytest
import torch

from fairseq_multiref.combining.candidates import Candidate, Proposals
from fairseq_multiref.corpus import Record
from fairseq_multiref.corpus.levels import Levels
from fairseq_multiref.network.checkpoints import fresh_checkpoint
from fairseq_multiref.report import plots
from fairseq_multiref.report.page import Report
from fairseq_multiref.report.runs import Part

GOLD = [
    Record(str(at), f"我有{count}个书。", (f"我有{count}本书。",)) for at, count in enumerate("三四五六七八九十" * 5)
]
# For each system and seed, the number of sentences that it corrects. It leaves the others alone.
CORRECTED = {
    "cat": [10, 12, 14],
    "mld": [14, 12, 10],
    "avg": [30, 32, 34],
    "min": [11, 12, 13],
    "two_stage": [20, 20, 20],
    "base": [2],
    "levels": [12],
}
CHOSEN = {"1": 30, "2": 20, "3": 10}


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def outputs(corrected):
    return [record.references[0] if at < corrected else record.source for at, record in enumerate(GOLD)]


def log_lines(system):
    if system == "two_stage":
        yield "{'first_stage_updates': 15}"
    for updates in (10, 20, 30):
        values = {"num_updates": updates, "loss": 3, "nll_loss": 2}
        if system == "two_stage":
            values |= {"loss": 3 if updates <= 15 else 1, "avg_loss": 3, "min_loss": 1}
        for tag in ("train", "valid"):
            yield f"time | INFO | {tag} | " + json.dumps({f"{tag}_{key}": str(value) for key, value in values.items()})


def write_model(folder, system, seed, corrected):
    write(folder / "dev" / "output", outputs(corrected))
    if system != "base":
        write(folder / "train" / "output", log_lines(system))
        checkpoint = fresh_checkpoint({"model": {}}, {}, {})
        checkpoint["optimizer_history"][0]["num_updates"] = CHOSEN[seed]
        torch.save(checkpoint, folder / "train" / "checkpoint_best.pt")
    if system == "levels":
        levels = Levels.of([Record("1", "一二三四", ("一二三", "一"))], 2)
        lines = []
        for at, (record, light, heavy) in enumerate(zip(GOLD, outputs(24), outputs(40), strict=True)):
            candidates = [Candidate(1, light, -0.1, 6), Candidate(2, heavy, -0.2, 6)]
            lines.append(Proposals(record.source, candidates).to_json(at, levels))
        write(folder / "dev" / "candidates.jsonl", lines)


@pytest.fixture(scope="module")
def part(tmp_path_factory, cherrant_tables):
    folder = tmp_path_factory.mktemp("runs")
    rows = ["title\tChinese", "set\tdev\tmucgec", "leakage\tcheck\tmain\tdev\tblind"]
    for system, counts in CORRECTED.items():
        rows.append(f"systems\t{system}")
        for seed, corrected in zip("123", counts, strict=False):
            write_model(folder / "models" / system / seed, system, seed, corrected)
            rows.append(f"model\t{system}\t{seed}\tmain")
    write(folder / "recipe.tsv", rows)
    write(folder / "sets" / "main" / "dev" / "bin" / "test.records.jsonl", map(Record.to_json, GOLD))
    found = [{}, {"sources_before": 40, "leaked": 10}, {"sources_before": 5, "leaked": 0}]
    write(folder / "check" / "output", [json.dumps(found)])
    return Part(folder)


@pytest.fixture(scope="module")
def sections(part):
    ((_title, found),) = Report([part]).parts
    return {section.title: section for section in found}


def f_score(corrected):
    recall = corrected / len(GOLD)
    return 100 * 1.25 * recall / (0.25 + recall)


def test_strategies_have_means_deviations_and_significance(sections):
    rows = {row["system"]: row for row in sections["dev"].rows}
    mean, deviation = map(float, rows["AvgL"]["F0.5"].split("±"))
    scores = list(map(f_score, CORRECTED["avg"]))
    assert (mean, deviation) == pytest.approx((fmean(scores), stdev(scores)), abs=0.011)
    assert (rows["CAT"]["p"], rows["MLD"]["p"]) == ("", "1.000")
    assert float(rows["AvgL"]["p"]) < 0.01 and float(rows["MinL"]["p"]) > 0.5


def test_a_base_model_and_edit_levels_stand_beside_the_strategies(sections):
    base, default_level, consensus = sections["dev"].rows[5:]
    assert (base["system"], base["seeds"], float(base["F0.5"])) == ("base", "1", round(f_score(2), 2))
    assert float(default_level["F0.5"]) == round(f_score(12), 2)
    assert float(consensus["F0.5"]) == round(f_score(24), 2) and float(consensus["p"]) < 0.05
    by_level = {row["output"]: row["F0.5"] for row in sections["dev, by edit level"].rows}
    assert (by_level["level 2"], by_level["consensus"]) == ("100.00", consensus["F0.5"])


def test_leakage_has_a_table_and_stands_beside_the_scores(sections):
    assert [(row["set"], row["share"]) for row in sections["Leakage"].rows] == [("dev", "25.0%"), ("blind", "0.0%")]
    assert "Leakage: 25.0%" in sections["dev"].note


def test_chosen_checkpoints_show_how_much_of_the_second_stage_they_had(sections):
    rows = [list(row.values())[2:] for row in sections["Chosen checkpoints"].rows if row["system"] == "AvgL + MinL"]
    assert rows == [["30", "30", "15"], ["20", "30", "5"], ["10", "30", "none: this is an AvgL model"]]


def test_a_curve_keeps_its_meaning_across_the_switch(part):
    for system in ("cat", "two_stage"):
        assert plots.loss_curve(part.log(system, "1", "valid"), "avg_loss") == [(10, 3), (20, 3), (30, 3)]
    assert plots.loss_curve(part.log("cat", "1", "valid"), "min_loss") == []
