"""The report's figures, against values that are worked out without its code."""

import pytest
from recipe_folders import RecipeFolder, gold_of, log_line, outputs
from scipy.stats import binom

from fairseq_multiref.errors import InputError
from fairseq_multiref.report import tables
from fairseq_multiref.report.diffs import diff_pieces
from fairseq_multiref.report.examples import examples
from fairseq_multiref.report.runs import Experiment, find_experiments
from fairseq_multiref.report.training_log import TrainingLog
from fairseq_multiref.scoring import Scorer
from fairseq_multiref.scoring.significance import bootstrap

GOLD = gold_of(["SVA"] * 40)


@pytest.fixture
def folder(tmp_path):
    return RecipeFolder(tmp_path, GOLD)


def system_rows(folder):
    return {row.pop("system"): row for row in tables.systems(Experiment(folder.path), "dev")}


def test_scores_are_the_mean_and_sample_deviation_over_seeds(folder):
    # Precision is 100, 50 and 75, and recall 25, 50 and 75, so F0.5 is 62.5, 50 and 75.
    seeds = outputs(GOLD, range(10)), outputs(GOLD, range(20), range(20, 40)), outputs(GOLD, range(30), range(30, 40))
    folder.add_system("cat", *seeds)
    folder.add_system("given", seeds[0])
    folder.note("paper", "cat", "dev", "41.5")
    rows = system_rows(folder)
    assert rows["CAT"] == {
        "seeds": "3",
        "P": "75.00 ± 25.00",
        "R": "50.00 ± 25.00",
        "F0.5": "62.50 ± 12.50",
        "edit rate": "0.150",  # one word of five, in a quarter, all and all of the sentences
        "p": "",
        "paper": "41.5",
    }
    assert [rows["given"][key] for key in ("seeds", "F0.5", "paper")] == ["1", "62.50", ""]


def test_the_p_value_pools_every_seed(folder):
    low, high = outputs(GOLD, range(5)), outputs(GOLD, range(35))
    folder.add_system("cat", low, high)
    folder.add_system("mld", high, low)  # the same seeds, in another order
    folder.add_system("avg", low, low)  # the same first seed
    folder.add_system("min", high, high)  # the same last seed
    assert [row["p"] for row in system_rows(folder).values()] == ["", "1.000", "0.001", "0.001"]


@pytest.mark.parametrize(("only_first", "only_second"), [(9, 14), (6, 15), (15, 6)])
def test_p_values_and_intervals_follow_the_exact_distribution(only_first, only_second):
    """Both systems edit every sentence, so F is the share that they get right, and its resamples are multinomial."""
    size, both = 40, 10
    first = range(both + only_first)
    second = [*range(both), *range(both + only_first, both + only_first + only_second)]
    scorer = Scorer(GOLD, "m2")
    scores = [scorer.score(outputs(GOLD, right, set(range(size)) - set(right))) for right in (first, second)]
    baseline, other = bootstrap(scorer.metric, scores)

    def chance_of_gap_from_centre(at_least):
        disputed, gap = only_first + only_second, only_second - only_first
        return sum(
            binom.pmf(drawn, size, disputed / size) * binom.pmf(wins, drawn, only_second / disputed)
            for drawn in range(size + 1)
            for wins in range(drawn + 1)
            if abs(2 * wins - drawn - gap) >= at_least
        )

    # A resample exactly at the observed distance may fall on either side, and 1,000 resamples have their own noise.
    distance = abs(only_second - only_first)
    assert chance_of_gap_from_centre(distance + 1) - 0.01 < other.p < chance_of_gap_from_centre(distance) + 0.01
    assert baseline.p is None
    exact_interval = binom.ppf([0.025, 0.975], size, len(second) / size) / size
    assert [other.low, other.high] == pytest.approx(exact_interval, abs=1.01 / size)


def test_recall_by_type_shows_the_types_with_over_a_hundred_errors():
    gold = gold_of(["Vt"] * 120 + ["SVA"] * 200 + ["Rare"] * 100)
    scorer = Scorer(gold, "m2")
    light = outputs(gold, [*range(30), *range(120, 141), *range(320, 420)], wrong=range(30, 60))
    heavy = outputs(gold, range(40, 270))
    assert tables.recall_by_type([scorer.score(light), scorer.score(heavy)]) == [
        {"type": "SVA", "errors": "200", "level 1": "10.5", "level 2": "75.0"},
        {"type": "Vt", "errors": "120", "level 1": "25.0", "level 2": "66.7"},
    ]


def test_levels_are_averaged_over_seeds_and_their_consensus_joins_the_systems(folder):
    folder.add_system("no_token", outputs(GOLD, range(10)))
    folder.add_system("levels", outputs(GOLD, range(10)), outputs(GOLD, range(10)))
    folder.add_two_levels("levels", 1, outputs(GOLD, range(10)), outputs(GOLD, range(40)))
    folder.add_two_levels("levels", 2, outputs(GOLD, range(40)), outputs(GOLD, range(40)))
    rows = {row["output"]: row for row in tables.levels(Experiment(folder.path), "dev", "levels")}
    assert (rows["no token"]["F0.5"], rows["level 2"]["F0.5"]) == ("62.50", "100.00 ± 0.00")
    assert (rows["level 1"]["R"], rows["level 1"]["F0.5"]) == ("62.50", "81.25 ± 26.52")  # of 62.5 and 100
    systems = system_rows(folder)
    assert list(systems) == ["no token", "default level", "levels, consensus"]
    assert systems["levels, consensus"]["F0.5"] == rows["consensus"]["F0.5"]


def test_chosen_checkpoints_show_how_much_of_the_second_stage_they_had(folder):
    folder.add_system("two_stage", *[outputs(GOLD, ())] * 4)
    folder.add_system("cat", outputs(GOLD, ()))
    folder.add_system("given", outputs(GOLD, ()))
    for run in [("two_stage", seed) for seed in (1, 2, 3, 4)] + [("cat", 1)]:
        folder.add_log(*run, loss=3)
    for row in [("two_stage", 1, 30, 20), ("two_stage", 2, 20, 20), ("two_stage", 3, 10, 0), ("cat", 1, 20, "")]:
        folder.note("checkpoint", *row)
    folder.note("checkpoint", "given", 1, 5000)
    assert [list(row.values())[1:] for row in tables.checkpoints(Experiment(folder.path))] == [
        ["1", "30", "30", "10"],
        ["2", "20", "30", "none: this is an AvgL model"],
        ["3", "10", "30", "10"],
        ["4", "not recorded", "30", ""],
        ["1", "20", "30", ""],
    ]


def test_a_loss_curve_keeps_its_meaning_across_the_switch_and_a_resumed_run(folder):
    lines = [log_line("valid", 10, loss=3, avg_loss=3), log_line("valid", 20, loss=9, avg_loss=9)]
    folder.write("two_stage", [*lines, "resumed", log_line("valid", 20, loss=1, avg_loss=2, min_loss=1)])
    log = TrainingLog(folder.path / "two_stage")
    assert (log.curve("valid", "avg_loss"), log.curve("valid", "min_loss")) == ({10: 3, 20: 2}, {20: 1})
    folder.write("stock", [log_line("train", 10, loss=4)])
    log = TrainingLog(folder.path / "stock")
    assert (log.curve("train", "avg_loss"), log.curve("train", "min_loss")) == ({10: 4}, {})


def test_examples_are_sentences_on_which_the_systems_disagree(folder):
    folder.add_system("cat", outputs(GOLD, range(7)))
    folder.add_system("avg", outputs(GOLD, range(8)))
    (example,) = examples(Experiment(folder.path), "dev")
    assert example["CAT"] == [("kept", "Cat 7 sleep here .")]
    assert example["AvgL"] == example["reference"]
    assert [piece for piece in example["AvgL"] if piece.kind != "kept"] == [
        ("deleted", "sleep"),
        ("inserted", "sleeps"),
    ]


def test_a_chinese_diff_is_by_characters():
    pieces = diff_pieces("我有三个书", "我有三本书。", chinese=True)
    assert pieces == [("kept", "我有三"), ("deleted", "个"), ("inserted", "本"), ("kept", "书"), ("inserted", "。")]


def test_the_recipe_can_name_the_language(folder):
    folder.add_system("cat", outputs(GOLD, range(40)))
    folder.note("language", "zh")
    assert system_rows(folder)["CAT"]["edit rate"] == f"{(10 / 14 + 30 / 15) / 40:.3f}"  # one letter in 14 or 15


@pytest.mark.parametrize("row", ["what\tever", "set\tdev", "checkpoint\tcat\t1\tmany", "language\tfr"])
def test_a_wrong_row_is_named(folder, row):
    folder.note(row)
    with pytest.raises(InputError, match=r"recipe\.tsv:3: not a row that a recipe writes"):
        find_experiments(folder.path)
