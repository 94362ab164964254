"""fairseq-train: several processes, resuming, checkpoints and refusals."""

import os
import subprocess
import sys

import pytest
import torch
from building import MODELS
from commands import BIN, LOOPBACK, PLUGIN, ROOT, Result, fairseq, on_two_processes, run, torchrun, train, train_line
from toy_task import toy_rows, write_jsonl

TWO_STAGE = ["--criterion", "multiref_two_stage", "--first-stage-updates"]


def weights(folder):
    return torch.load(folder / "checkpoint_last.pt")["model"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """At --batch-size 4, nine batches to train on and three to validate."""
    folder = tmp_path_factory.mktemp("small")
    files = [write_jsonl(folder / str(count), toy_rows(count, seed=count)) for count in (35, 11)]
    run("multiref", "prepare", "--train", files[0], "--valid", files[1], "--characters", "--out", folder / "bin")
    return folder / "bin"


@pytest.mark.parametrize(
    ("backend", "flags"),
    [("pytorch_ddp", [*TWO_STAGE, 4]), ("legacy_ddp", ["--criterion", "label_smoothed_cross_entropy"])],
)
def test_two_processes_equal_one_also_on_uneven_batches_and_after_a_resume(small, tmp_path, backend, flags):
    """With three passes a process, the last update of an epoch ends in a dummy batch on one of them."""
    flags = [*flags, "--batch-size", 4 if TWO_STAGE[1] in flags else 8, "--cpu"]
    flags += ["--adam-eps", 1, "--lr", 0.1]  # so that the step grows with the gradient
    one = train(small, tmp_path / "one", *flags, "--update-freq", 6, "--max-epoch", 3)
    for epochs in (1, 3):
        two = on_two_processes(
            small, tmp_path / "two", *flags, "--update-freq", 3, "--max-epoch", epochs, "--ddp-backend", backend
        )
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-5, rtol=1e-4)
    for tag in ("train", "valid"):
        assert float(two.logs(tag)[-1][f"{tag}_loss"]) == pytest.approx(
            float(one.logs(tag)[-1][f"{tag}_loss"]), abs=2e-3
        )


def test_spawned_workers_find_the_plugin(small, tmp_path):
    """fairseq's own launcher, with two CPU processes in the place of two GPUs."""
    driver = "import torch; torch.cuda.device_count = lambda: 2; from fairseq_cli.train import cli_main; cli_main()"
    flags = [
        "--criterion",
        "multiref_min",
        "--batch-size",
        4,
        "--max-epoch",
        1,
        "--cpu",
        "--distributed-backend",
        "gloo",
    ]
    line = [sys.executable, "-c", driver, *train_line(small, tmp_path, *flags)]
    subprocess.run(line, env=os.environ | LOOPBACK, check=True, capture_output=True, timeout=300)
    assert torch.load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 5


def test_killed_and_resumed_across_the_switch_equals_unbroken(english, tmp_path):
    flags = [*TWO_STAGE, 30, "--dropout", 0.1, "--max-tokens", 1500, "--max-epoch", 3, "--log-interval", 1]
    flags += ["--source-dropout", 0.1]
    flags += ["--save-interval-updates", 7, "--keep-interval-updates", 1]
    whole = train(english, tmp_path / "whole", *flags)
    assert [record["stage"] for record in whole.logs("train_inner")][29:31] == ["1", "2"]
    assert {"refs_per_source", "min_is_closest"} <= whole.logs("train_inner")[0].keys()

    for mark in ("(epoch 1 @ 14 updates", "begin training epoch 3"):
        line = [BIN / "fairseq-train", *train_line(english, tmp_path / "broken", *flags, "--num-workers", 0)]
        with subprocess.Popen(
            line, env=os.environ | {"PYTHONUNBUFFERED": "1"}, stdout=subprocess.PIPE, text=True
        ) as process:
            next(row for row in process.stdout if mark in row)
            process.kill()
    assert 0 < len(train(english, tmp_path / "broken", *flags).logs("train_inner")) < len(whole.logs("train_inner"))
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)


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


def test_a_checkpoint_loads_in_a_program_without_fairseq(toy_model):
    check = (
        "import sys, torch; assert torch.load(sys.argv[1], weights_only=True)['task_state']['multiref']['tokenizer']"
    )
    subprocess.run([sys.executable, "-c", check, toy_model], check=True)


def test_hydra_also_under_torchrun(small, tmp_path):
    sizes = [f"+model.{side}_{size}" for side in ("encoder", "decoder") for size in ("layers=1", "embed_dim=24")]
    line = [BIN / "fairseq-hydra-train", "--config-dir", ROOT / "configs" / "hydra", "--config-name", "two_stage"]
    line += [f"common.user_dir={PLUGIN}", f"checkpoint.save_dir={tmp_path}", "optimization.max_epoch=2", *sizes]
    assert "training on 2 devices" in torchrun(*line, f"task.data={small}", f"hydra.run.dir={tmp_path}").out
    assert fairseq("interactive", small, "--path", tmp_path / "checkpoint_best.pt", stdin="abx\n").lines("D")
    done = subprocess.run([*line, "task.data=/missing"], cwd=tmp_path, capture_output=True, text=True)
    Result(done.returncode, done.stdout, done.stderr).refuses("no such data-bin")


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
