"""fairseq-train: resuming, architectures, checkpoints and refusals."""

import os
import subprocess
import sys

import pytest
import torch
from building import MODELS
from commands import fairseq, run, train
from small_bin import prepare_small

TWO_STAGE = ["--criterion", "multiref_two_stage", "--first-stage-updates"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return prepare_small(tmp_path_factory.mktemp("small"))


def test_patience_survives_a_resume(small, tmp_path):
    flags = ["--criterion", "multiref_min", "--lr", 1e-12, "--patience", 4]
    train(small, tmp_path, *flags, "--max-epoch", 3)
    assert [record["epoch"] for record in train(small, tmp_path, *flags, "--max-epoch", 20).logs("valid")] == [4, 5]


@pytest.mark.parametrize("name", ["bart", "fconv", "lstm"])
def test_each_architecture_trains_and_decodes(small, tmp_path, name):
    train(small, tmp_path, *TWO_STAGE, 1, "--max-epoch", 2, "--bf16", model=MODELS[name])
    result = fairseq("generate", small, "--path", tmp_path / "checkpoint_best.pt", "--gen-subset", "valid")
    assert len(result.lines("D")) == 11


def test_the_translation_task_still_works_beside_the_plugin(small, tmp_path):
    train(small, tmp_path, "--task", "translation", "--max-update", 1, model=MODELS["bart"])
    flags = ["--path", tmp_path / "checkpoint_last.pt", "--gen-subset", "valid", "--max-len-b", 5]
    assert fairseq("generate", small, *flags, "--task", "translation").lines("D")
    assert len(fairseq("generate", small, *flags).lines("D")) == 11


def test_info_says_how_a_checkpoint_was_trained(toy_model):
    rows = dict(line.split("\t") for line in run("multiref", "info", toy_model).out.splitlines())
    updates = torch.load(toy_model)["optimizer_history"][-1]["num_updates"]
    assert rows == {
        "arch": "transformer_tiny",
        "criterion": "multiref_two_stage",
        "updates": str(updates),
        "first_stage_updates": "150",
    }


def test_a_checkpoint_loads_in_a_program_without_fairseq(toy_model):
    check = (
        "import sys, torch; assert torch.load(sys.argv[1], weights_only=True)['task_state']['multiref']['tokenizer']"
    )
    subprocess.run([sys.executable, "-c", check, toy_model], check=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--criterion multiref_min --task translation", "--task translation"),
        ("--criterion multiref_two_stage", "--first-stage-updates"),
        ("--criterion label_smoothed_cross_entropy --references all", "--references all needs"),
        ("--criterion multiref_min --truncate-source", "--truncate-source"),
        ("--criterion multiref_min --valid-subset test", "no test set"),
        ("--criterion multiref_min --max-source-positions 4", "no sentence is within"),
        ("--criterion multiref_min --max-source-positions 7", "over the model's limit of 7"),
        ("--criterion multiref_min --finetune-from-model missing.pt", "missing.pt: No such file"),
    ],
)
def test_refusals(small, tmp_path, flags, message):
    train(small, tmp_path, *flags.split(), "--ignore-unused-valid-subsets", "--max-epoch", 1, check=False).refuses(
        message
    )


def test_another_dictionary_of_equal_size_is_refused(small, toy, toy_model, tmp_path):
    assert len((small / "dict.src.txt").read_text()) == len((toy / "dict.src.txt").read_text())
    (tmp_path / "checkpoint_last.pt").write_bytes(toy_model.read_bytes())
    for result in (
        train(small, tmp_path / "tuned", "--finetune-from-model", toy_model, check=False),
        train(small, tmp_path, check=False),
        fairseq("generate", small, "--path", toy_model, "--gen-subset", "valid", check=False),
        fairseq("interactive", small, "--path", toy_model, check=False),
    ):
        result.refuses("dictionary differs", "--like")


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoints_code_never_runs(toy, toy_model, tmp_path):
    state, ran = torch.load(toy_model), tmp_path / "ran"
    torch.save(state | {"extra": Payload(ran)}, tmp_path / "pickled.pt")
    state["cfg"]["model"] = {"_name": "fconv", "encoder_layers": f"__import__('os').mkdir({str(ran)!r})"}
    torch.save(state, tmp_path / "setting.pt")
    for name in ("pickled.pt", "setting.pt"):
        fairseq("interactive", toy, "--path", tmp_path / name, check=False).refuses("code")
    assert not ran.exists()


def test_a_truncated_checkpoint_is_named(toy, toy_model, tmp_path):
    (tmp_path / "half.pt").write_bytes(toy_model.read_bytes()[:100_000])
    fairseq("generate", toy, "--path", tmp_path / "half.pt", check=False).refuses("half.pt", "truncated")
