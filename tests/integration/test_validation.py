"""Scores during training."""

import json

import pytest
from building import MODELS
from commands import fairseq, on_two_processes, run, train
from toy_task import TOY_TRAINING, toy_rows, write_jsonl

HAN = str.maketrans("abcdefghxyz", "天地人山水火木金的了过")


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    """The toy task in Chinese, with a model beside it. The dev set has repeats, markers and unknown characters."""
    folder = tmp_path_factory.mktemp("chinese")
    rows = [(source.translate(HAN), [text.translate(HAN) for text in texts]) for source, texts in toy_rows(530, seed=3)]
    dev = [(source, texts[: 1 + at % 2]) for at, (source, texts) in enumerate(rows[:30])]
    dev += [rows[0], ("天地", ["无法标注"]), ("“山水”", ["没有错误"])]
    files = ["--train", write_jsonl(folder / "train", rows[30:]), "--valid", write_jsonl(folder / "dev", dev)]
    run("multiref", "prepare", *files, "--characters", "--out", folder / "bin")
    train(folder / "bin", folder, *TOY_TRAINING, "--criterion", "multiref_min")
    return folder / "bin"


@pytest.mark.usefixtures("cherrant_tables")
@pytest.mark.parametrize(("launch", "batch"), [(train, 64), (train, 3), (on_two_processes, 5)])
def test_the_figure_is_that_of_multiref_score(chinese, tmp_path, launch, batch):
    flags = ["--criterion", "multiref_min", "--finetune-from-model", chinese.parent / "checkpoint_last.pt", "--cpu"]
    flags += ["--eval-metric", "mucgec", "--best-checkpoint-metric", "f", "--batch-size-valid", batch]
    flags += ["--max-update", 3, "--save-interval-updates", 1]  # at this learning rate, the model gets worse
    logs = launch(chinese, tmp_path, *flags).logs("valid")
    best = max(reversed(logs), key=lambda log: float(log["valid_f"]))
    assert float(best["valid_f"]) == float(logs[-1]["valid_best_f"]) > 0
    generated = fairseq("generate", chinese, "--path", tmp_path / "checkpoint_best.pt", "--gen-subset", "valid")
    (tmp_path / "log").write_text(generated.out)
    files = [
        "--gold",
        chinese.parent / "dev",
        "--hyp",
        tmp_path / f"valid.{best['valid_num_updates']}.txt",
        tmp_path / "log",
    ]
    for report in json.loads(run("multiref", "score", "--preset", "mucgec", *files, "--json").out):
        assert all(report[key] == float(best[f"valid_{key}"]) for key in ("precision", "recall", "f"))


@pytest.mark.usefixtures("cherrant_tables")
def test_validation_splits_long_lines_unless_told_not_to(chinese, tmp_path):
    line, model = "天地的人山水" * 4, chinese.parent / "checkpoint_last.pt"
    corpus = write_jsonl(tmp_path / "corpus", [(line, [line.replace("的", "了")])])
    files = ["--train", chinese.parent / "train", "--valid", corpus]
    run("multiref", "prepare", *files, "--like", model, "--out", tmp_path / "bin")
    flags = ["--finetune-from-model", model, "--max-update", 1, "--lr", 0, "--eval-metric", "cherrant"]
    for name, option in (("default", []), ("never", ["--split-sentences", "never"])):
        train(tmp_path / "bin", tmp_path / name, *flags, *option)
    split, whole = ((tmp_path / name / "valid.1.txt").read_text().strip() for name in ("default", "never"))
    assert split.replace("过", "了") == line.replace("的", "了") and whole == line


@pytest.mark.parametrize("name", ["bart", "lstm"])
def test_decoding_leaves_training_as_it_was(toy, tmp_path, name):
    flags = ["--max-update", 4, "--validate-interval-updates", 2, "--dropout", 0.1]
    plain = train(toy, tmp_path / "plain", *flags, model=MODELS[name]).logs("valid")
    scored = train(toy, tmp_path / "scored", *flags, "--eval-metric", "gleu", model=MODELS[name]).logs("valid")
    assert [log["valid_loss"] for log in scored] == [log["valid_loss"] for log in plain]
    assert "valid_gleu" in scored[0]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--best-checkpoint-metric f", "needs an --eval-metric"),
        ("--eval-metric m2", "M2 file"),
        ("--eval-metric x", "'x'"),
    ],
)
def test_refusals_come_before_training(toy, tmp_path, flags, phrase):
    result = train(toy, tmp_path, *flags.split(), "--max-update", 1, check=False)
    result.refuses(phrase)
    assert "begin training" not in result.out
